add_library(rdmafs-reports STATIC
  adapters.cpp
  counter_rules.cpp
  counters.cpp
  engine.cpp
  ethernet.cpp
  facts.cpp
  gaps.cpp
  health.cpp
  inventory.cpp
  jobs.cpp
  links.cpp
  metrics.cpp
  missing.cpp
  rules.cpp
  siblings.cpp
  topology.cpp
  watcher.cpp
)
target_link_libraries(rdmafs-reports PUBLIC rdmafs-history PRIVATE fmt::fmt)
