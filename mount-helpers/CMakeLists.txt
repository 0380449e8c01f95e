add_library(rdmafs-programs STATIC
  background.cpp
  command_line.cpp
  daemon.cpp
  durations.cpp
  keeper.cpp
  mount_point.cpp
  open_host.cpp
  options.cpp
  privileges.cpp
  run_namespace.cpp
)
target_link_libraries(rdmafs-programs PUBLIC rdmafs-fs PRIVATE fmt::fmt)

add_executable(rdmafs rdmafs.cpp)
target_link_libraries(rdmafs PRIVATE rdmafs-programs)
add_custom_command(TARGET rdmafs POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink rdmafs $<TARGET_FILE_DIR:rdmafs>/mount.rdmafs)

add_executable(rdmafs-run rdmafs_run.cpp)
target_link_libraries(rdmafs-run PRIVATE rdmafs-programs fmt::fmt)
