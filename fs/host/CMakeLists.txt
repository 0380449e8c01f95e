add_library(rdmafs-host STATIC
  cgroups.cpp
  directory_tree.cpp
  file_tree.cpp
  memory_tree.cpp
  procfs.cpp
  demo/demo.cpp
  demo/demo_host.cpp
  demo/model.cpp
  demo/nldev.cpp
  demo/socket.cpp
  demo/statistics.cpp
  demo/surroundings.cpp
  kernel/kernel_host.cpp
  kernel/network_namespace.cpp
  saved/saved_host.cpp
  saved/saved_interfaces.cpp
  saved/saved_netlink.cpp
  saved/saved_tree.cpp
)
target_link_libraries(rdmafs-host PUBLIC rdmafs-formatters PRIVATE fmt::fmt Threads::Threads)
