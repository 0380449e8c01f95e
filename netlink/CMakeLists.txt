add_library(rdmafs-netlink STATIC
  addresses.cpp
  attributes.cpp
  census.cpp
  controls.cpp
  devices.cpp
  features.cpp
  interfaces.cpp
  message.cpp
  resources.cpp
  session.cpp
  statistics.cpp
  table_reader.cpp
  transport.cpp
  uevents.cpp
  sim/demo.cpp
  sim/model.cpp
  sim/nldev.cpp
  sim/socket.cpp
  sim/statistics.cpp
)
target_link_libraries(rdmafs-netlink PRIVATE PkgConfig::MNL)
