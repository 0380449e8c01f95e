add_library(rdmafs-netlink STATIC
  addresses.cpp
  attributes.cpp
  cable.cpp
  carriers.cpp
  census.cpp
  controls.cpp
  devices.cpp
  devlink.cpp
  ethernet.cpp
  features.cpp
  frmr_pools.cpp
  generic.cpp
  interfaces.cpp
  lists.cpp
  message.cpp
  module.cpp
  object_reader.cpp
  pace.cpp
  resources.cpp
  session.cpp
  statistics.cpp
  transport.cpp
  uevents.cpp
)
target_link_libraries(rdmafs-netlink PRIVATE PkgConfig::MNL)
