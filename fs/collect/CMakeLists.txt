add_library(rdmafs-collect STATIC
  counters.cpp
  device_parts.cpp
  engine.cpp
  gatherer.cpp
  gids.cpp
  host_access.cpp
  identity.cpp
  link.cpp
  machine.cpp
  netlink.cpp
  network.cpp
  pci.cpp
  physical.cpp
  pma_record.cpp
  port_counters.cpp
  recorded_past.cpp
  sysfs.cpp
  uplinks.cpp
  watcher.cpp
)
target_link_libraries(rdmafs-collect PUBLIC rdmafs-store rdmafs-host PRIVATE fmt::fmt)
