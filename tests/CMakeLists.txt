add_library(rdmafs-scenarios STATIC sim/faults.cpp sim/interposer.cpp sim/scenarios.cpp sim/test_kernel.cpp)
target_link_libraries(rdmafs-scenarios PUBLIC rdmafs-host)

add_executable(rdmafs-sim sim/rdmafs_sim.cpp)
target_link_libraries(rdmafs-sim PRIVATE rdmafs-programs rdmafs-scenarios)

if(NOT RDMAFS_SANITIZE)
  add_executable(rdmafs-past sim/rdmafs_past.cpp)
  target_link_libraries(rdmafs-past PRIVATE rdmafs-store)
  add_subdirectory(bench)
endif()
add_subdirectory(fuzz)
add_subdirectory(unit)

# `ctest -L quick` runs the unit tests and the mounted suite. The labels `kernel` and `install` have the
# suites that boot guests. Each suite's script says what it needs.
function(add_suite name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label}
    ENVIRONMENT "RDMAFS_BIN=$<TARGET_FILE_DIR:rdmafs>;RDMAFS_BUILD=${PROJECT_BINARY_DIR}"
    RUN_SERIAL ON
    TIMEOUT 1800)
endfunction()

add_suite(mounted quick ${CMAKE_CURRENT_SOURCE_DIR}/mounted/run)
# The guests are x86-64 machines, and run only builds without sanitizers.
if(NOT RDMAFS_SANITIZE AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(kernel 6.1 6.12)
    add_suite(kernel-${kernel} kernel ${CMAKE_CURRENT_SOURCE_DIR}/kernel/run ${kernel})
  endforeach()
  foreach(part host guest)
    add_suite(install-${part} install ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${part})
  endforeach()
endif()
