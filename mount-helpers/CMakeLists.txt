add_library(rdmafs-programs STATIC
  common/background.cpp
  common/channel.cpp
  common/command_line.cpp
  common/keeper.cpp
  common/open_host.cpp
  common/option_values.cpp
  common/options.cpp
  common/privileges.cpp
  common/program.cpp
  common/serving_process.cpp
  common/succession.cpp
  common/watchdog.cpp
  rdmafs-save/copier.cpp
  rdmafs-save/unmounted_tree.cpp
  rdmafs/daemon.cpp
  rdmafs/mount_point.cpp
)
target_link_libraries(rdmafs-programs PUBLIC rdmafs-fuse rdmafs-saved PkgConfig::CAP PRIVATE fmt::fmt PkgConfig::MOUNT)

add_executable(rdmafs rdmafs/main.cpp)
target_link_libraries(rdmafs PRIVATE rdmafs-programs)
add_custom_command(TARGET rdmafs POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink rdmafs $<TARGET_FILE_DIR:rdmafs>/mount.rdmafs)

add_executable(rdmafs-run rdmafs-run/main.cpp rdmafs-run/run_namespace.cpp rdmafs-run/saved_classes.cpp)
target_link_libraries(rdmafs-run PRIVATE rdmafs-programs fmt::fmt)

add_executable(rdmafs-save
  rdmafs-save/contents.cpp
  rdmafs-save/destination.cpp
  rdmafs-save/main.cpp
  rdmafs-save/packing.cpp
  rdmafs-save/root_only.cpp
  rdmafs-save/saved_history.cpp
  rdmafs-save/source.cpp
)
target_link_libraries(rdmafs-save PRIVATE rdmafs-programs fmt::fmt PkgConfig::ARCHIVE)

add_library(rdmafs-sources STATIC
  sources/capture_tables.cpp
  sources/samples.cpp
  sources/source.cpp
  sources/text_table.cpp
)
target_link_libraries(rdmafs-sources PUBLIC rdmafs-programs PRIVATE fmt::fmt)

add_library(rdmafs-comparison STATIC
  rdmafs-compare/command.cpp
  rdmafs-compare/comparison.cpp
  rdmafs-compare/hardware.cpp
  rdmafs-compare/merging.cpp
  rdmafs-compare/node.cpp
  rdmafs-compare/onsets.cpp
  rdmafs-compare/operands.cpp
  rdmafs-compare/outliers.cpp
  rdmafs-compare/printing.cpp
  rdmafs-compare/readers.cpp
  rdmafs-compare/reading.cpp
  rdmafs-compare/vote.cpp
)
target_link_libraries(rdmafs-comparison PUBLIC rdmafs-sources PRIVATE fmt::fmt)

add_executable(rdmafs-compare rdmafs-compare/main.cpp)
target_link_libraries(rdmafs-compare PRIVATE rdmafs-comparison)

add_executable(rdmafs-top
  rdmafs-top/browser.cpp
  rdmafs-top/figures.cpp
  rdmafs-top/keys.cpp
  rdmafs-top/line.cpp
  rdmafs-top/main.cpp
  rdmafs-top/screen.cpp
  rdmafs-top/terminal.cpp
  rdmafs-top/view.cpp
  rdmafs-top/viewer.cpp
)
target_link_libraries(rdmafs-top PRIVATE rdmafs-sources fmt::fmt PkgConfig::NCURSES)

add_custom_target(programs DEPENDS rdmafs rdmafs-compare rdmafs-run rdmafs-save rdmafs-top)
