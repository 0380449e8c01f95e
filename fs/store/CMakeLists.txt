add_library(rdmafs-store STATIC
  calendar.cpp
  contents.cpp
  database.cpp
  deltas.cpp
  demo_day.cpp
  excerpt.cpp
  frames.cpp
  framing.cpp
  period.cpp
  period_tables.cpp
  period_verdict.cpp
  recorder.cpp
  rises.cpp
  sight.cpp
  writer.cpp
)
target_link_libraries(rdmafs-store PUBLIC rdmafs-cache rdmafs-history PRIVATE fmt::fmt PkgConfig::SQLITE ZLIB::ZLIB)
