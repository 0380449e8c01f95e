add_library(rdmafs-tree STATIC
  controls.cpp
  counters.cpp
  daemon.cpp
  declare.cpp
  device.cpp
  node.cpp
  passthrough.cpp
  qp_counters.cpp
  rendering.cpp
  replay.cpp
  root.cpp
  tables.cpp
  writing.cpp
)
target_link_libraries(rdmafs-tree PUBLIC rdmafs-reports PRIVATE fmt::fmt)
