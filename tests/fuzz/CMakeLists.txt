# Without libFuzzer it is never built, and is there only for the linters. No target opens a socket or a file.
add_executable(fuzzer EXCLUDE_FROM_ALL controls.cpp fuzzer.cpp hardware.cpp options.cpp replies.cpp saved.cpp)
target_link_libraries(fuzzer PRIVATE rdmafs-programs PkgConfig::ARCHIVE)

if(RDMAFS_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  target_compile_options(fuzzer PRIVATE -O0)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  # Those that have parsers. Counting costs the other tests of this build next to nothing.
  foreach(name netlink formatters drivers host saved programs)
    target_compile_options(rdmafs-${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
endif()
