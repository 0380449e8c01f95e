#pragma once

#include "formatters/rows/usage.hpp"
#include "fs/host/file_tree.hpp"

// The cgroup file systems, in their usual place below the root of sysfs.
namespace rdmafs {

// The path as /proc has it, from that or from a directory's. Throws a message if there is no such cgroup.
std::string find_cgroup(const FileTree& sysfs, const std::string& given);

// By device. Empty if the RDMA controller is not on for that cgroup.
std::map<std::string, CgroupCharge> charges_of(const FileTree& sysfs, const std::string& cgroup);

}  // namespace rdmafs
