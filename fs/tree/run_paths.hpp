#pragma once

// What rdmafs-run and the tree agree on.
namespace rdmafs::tree {

// Where in its /proc rdmafs-run mounts the tree.
inline constexpr const char* run_tree_directory = ".rdmafs";

// The hidden directory of the tree that it binds over /sys/class/infiniband. Those of class/infiniband
// are relative links, which would break there.
inline constexpr const char* run_class_directory = ".run-class";

}  // namespace rdmafs::tree
