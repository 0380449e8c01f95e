add_library(rdmafs-fuse STATIC
  calls.cpp
  connection.cpp
  detours.cpp
  filesystem.cpp
  left_open.cpp
  libfuse.cpp
  metadata.cpp
  known_nodes.cpp
  open_files.cpp
  proc_overlay.cpp
  server.cpp
  slices.cpp
  tenants.cpp
)
target_link_libraries(rdmafs-fuse PUBLIC rdmafs-tree PRIVATE fmt::fmt PkgConfig::FUSE3)
