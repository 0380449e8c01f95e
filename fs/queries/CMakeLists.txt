add_library(rdmafs-queries STATIC
  host_access.cpp
  netlink.cpp
  placement.cpp
  settings.cpp
  sysfs.cpp
)
target_link_libraries(rdmafs-queries PUBLIC rdmafs-cache rdmafs-host PRIVATE fmt::fmt)
