add_library(rdmafs-formatters STATIC
  addresses.cpp
  cable_tables.cpp
  causes.cpp
  checks.cpp
  cm_table.cpp
  commands.cpp
  escape.cpp
  grid.cpp
  history_tables.cpp
  job_names.cpp
  names.cpp
  netdev_finder.cpp
  numbers.cpp
  parse.cpp
  path_tables.cpp
  prometheus.cpp
  reason.cpp
  redaction.cpp
  report_tables.cpp
  resource_tables.cpp
  table.cpp
  usage_tables.cpp
  values.cpp
  when.cpp
)
target_link_libraries(rdmafs-formatters PUBLIC rdmafs-netlink PRIVATE fmt::fmt)
