add_library(rdmafs-history STATIC
  findings.cpp
  growth.cpp
  history.cpp
  job_ledger.cpp
  port_changes.cpp
  samples.cpp
  traffic_meter.cpp
)
target_link_libraries(rdmafs-history PUBLIC rdmafs-queries PRIVATE fmt::fmt)
