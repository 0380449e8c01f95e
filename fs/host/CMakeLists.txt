add_library(rdmafs-host STATIC
  cgroups.cpp
  directory_tree.cpp
  file_tree.cpp
  memory_tree.cpp
  pci_config.cpp
  pci_tree.cpp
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
  kernel/switch_ports.cpp
)
target_link_libraries(rdmafs-host PUBLIC rdmafs-formatters PRIVATE fmt::fmt Threads::Threads)

add_library(rdmafs-saved STATIC
  saved/archive.cpp
  saved/archive_reader.cpp
  saved/archive_walk.cpp
  saved/capture_format.cpp
  saved/choice.cpp
  saved/confinement.cpp
  saved/device_sizes.cpp
  saved/evidence.cpp
  saved/folder.cpp
  saved/gzip.cpp
  saved/origin.cpp
  saved/recording.cpp
  saved/saved_file.cpp
  saved/saved_host.cpp
  saved/saved_interfaces.cpp
  saved/saved_tree.cpp
  saved/unprivileged_archive.cpp
)
target_link_libraries(rdmafs-saved PUBLIC rdmafs-host PRIVATE fmt::fmt PkgConfig::ARCHIVE PkgConfig::CAP ZLIB::ZLIB)
