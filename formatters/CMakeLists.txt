add_library(rdmafs-formatters STATIC
  addresses.cpp
  cm_table.cpp
  commands.cpp
  escape.cpp
  grid.cpp
  names.cpp
  netdev_finder.cpp
  numbers.cpp
  parse.cpp
  path_tables.cpp
  process_table.cpp
  prometheus.cpp
  report_tables.cpp
  resource_tables.cpp
  table.cpp
  values.cpp
)
target_link_libraries(rdmafs-formatters PUBLIC rdmafs-netlink PRIVATE fmt::fmt)
