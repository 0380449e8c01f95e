find_package(Catch2 REQUIRED)

add_executable(unit-tests
  acceptances_test.cpp
  attributes_test.cpp
  cable_acceptances_test.cpp
  cables_test.cpp
  cache_test.cpp
  census_test.cpp
  comparison_test.cpp
  controls_test.cpp
  copier_test.cpp
  counters_test.cpp
  decoding_test.cpp
  drivers_test.cpp
  encoding_test.cpp
  escape_test.cpp
  extents_test.cpp
  formatting_test.cpp
  hardware_memory_test.cpp
  health_test.cpp
  history_test.cpp
  jobs_test.cpp
  kernels_test.cpp
  limits_test.cpp
  lists_test.cpp
  options_test.cpp
  protocol_test.cpp
  reports_test.cpp
  saved_test.cpp
  session_test.cpp
  store_test.cpp
  watcher_test.cpp
  rig.cpp
  wire.cpp
)
target_link_libraries(unit-tests PRIVATE rdmafs-comparison rdmafs-programs rdmafs-scenarios fmt::fmt
                                         PkgConfig::ARCHIVE)
# Optimising the tests would take longer than running them.
target_compile_options(unit-tests PRIVATE -O0 -U_FORTIFY_SOURCE)

if(TARGET Catch2::Catch2WithMain)
  target_link_libraries(unit-tests PRIVATE Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  target_sources(unit-tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(unit-tests PRIVATE Catch2::Catch2)
endif()
target_compile_definitions(unit-tests PRIVATE RDMAFS_CATCH_VERSION=${Catch2_VERSION_MAJOR}
                                              RDMAFS_CAPTURES="${PROJECT_SOURCE_DIR}/tests/captures")

add_test(NAME unit-tests COMMAND unit-tests)
set_tests_properties(unit-tests PROPERTIES LABELS quick)
