add_library(rdmafs-cache STATIC
  cache.cpp
  deadlines.cpp
  lanes.cpp
  workers.cpp
)
target_link_libraries(rdmafs-cache PUBLIC Threads::Threads PRIVATE fmt::fmt)
