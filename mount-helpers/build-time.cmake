# What keeps the build short.

# Reads spend their time in the kernel, and in the libraries that are not named here.
foreach(name collect comparison history model programs run sample save saved sources store top tree)
  target_compile_options(rdmafs-${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# Most libraries include the same headers, so those are compiled once, beside netlink/.
# A launcher such as ccache does better without this.
if(CMAKE_UNITY_BUILD AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT headers.cpp CONTENT "")
  add_library(rdmafs-headers OBJECT ${PROJECT_BINARY_DIR}/headers.cpp)
  target_link_libraries(rdmafs-headers PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(rdmafs-headers PRIVATE
    <deque> <filesystem> <fmt/format.h> <future> <list> ${PROJECT_SOURCE_DIR}/fs/sample/frame.hpp)
  foreach(name cache collect comparison drivers formatters fuse history host model programs run sample save saved
               sources store tree)
    target_link_libraries(rdmafs-${name} PRIVATE fmt::fmt Threads::Threads)
    target_precompile_headers(rdmafs-${name} REUSE_FROM rdmafs-headers)
  endforeach()
endif()
