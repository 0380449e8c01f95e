#pragma once

#include "fs/host/file_tree.hpp"
#include "netlink/interfaces.hpp"

namespace rdmafs {

// Those in class/net, and those of the devices' functions. Sysfs has no addresses.
std::vector<Interface> saved_interfaces(const FileTree& sysfs, const std::string& class_directory);

}  // namespace rdmafs
