# The benchmark's baselines and probes. tests/bench/run configures this folder on its own, so that
# they are optimised whichever build of rdmafs is being measured.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.20)
  project(rdmafs-bench CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
  find_package(fmt REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FUSE3 REQUIRED IMPORTED_TARGET fuse3)
  pkg_check_modules(MNL REQUIRED IMPORTED_TARGET libmnl)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDMACM QUIET IMPORTED_TARGET librdmacm)

function(bench_program name)
  string(REPLACE "-" "_" source ${name})
  add_executable(bench-${name} programs/${source}.cpp)
  target_link_libraries(bench-${name} PRIVATE ${ARGN})
endfunction()

bench_program(bare-dump PkgConfig::MNL)
# Its start-up is part of a baseline's time, so it loads no library that it does not use.
target_link_options(bench-bare-dump PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
bench_program(latency-probe fmt::fmt Threads::Threads)
bench_program(null-fs PkgConfig::FUSE3)
bench_program(read-directories fmt::fmt Threads::Threads)
bench_program(read-together fmt::fmt Threads::Threads)
if(RDMACM_FOUND)
  bench_program(create-ids PkgConfig::RDMACM fmt::fmt)
  bench_program(hold-ids PkgConfig::RDMACM)
endif()
