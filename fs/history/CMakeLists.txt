add_library(rdmafs-history STATIC
  history.cpp
  traffic_meter.cpp
)
target_link_libraries(rdmafs-history PUBLIC rdmafs-queries PRIVATE fmt::fmt)
