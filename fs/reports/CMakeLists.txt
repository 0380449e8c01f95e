add_library(rdmafs-reports STATIC
  adapters.cpp
  counters.cpp
  engine.cpp
  facts.cpp
  gaps.cpp
  inventory.cpp
  links.cpp
  metrics.cpp
  watcher.cpp
)
target_link_libraries(rdmafs-reports PUBLIC rdmafs-history PRIVATE fmt::fmt)
