option(RDMAFS_FUZZ "Build the fuzzer, which needs clang, in place of the unit tests" OFF)

add_library(rdmafs-scenarios STATIC sim/faults.cpp sim/interposer.cpp sim/scenarios.cpp)
target_link_libraries(rdmafs-scenarios PUBLIC rdmafs-host)

add_executable(rdmafs-sim sim/rdmafs_sim.cpp)
target_link_libraries(rdmafs-sim PRIVATE rdmafs-programs rdmafs-scenarios)

if(NOT RDMAFS_SANITIZE)
  add_subdirectory(bench)
endif()
add_subdirectory(fuzz)
if(NOT RDMAFS_FUZZ)
  add_subdirectory(unit)
endif()
