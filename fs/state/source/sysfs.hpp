#pragma once

#include "fs/state/source/netlink.hpp"

// The questions that sysfs answers. Paths are relative to the device's directory or, without a device,
// to the root of sysfs.
namespace rdmafs::source {

struct SysfsEntry : FileInfo {
    std::optional<std::string> target;  // of a link, from the root of sysfs, if it stays inside
};

using SysfsDirectory = std::vector<SysfsEntry>;

// nullptr if there is no such directory or entry.
const SysfsDirectory* sysfs_directory(View& view, const Device* device, const std::string& path);
const SysfsEntry* sysfs_entry(View& view, const Device* device, const std::string& path);

const std::string& sysfs_file(View& view, const Device* device, const std::string& path);

// Nothing for a file that is missing, or that has no value at present, as `rate` without a cable.
std::optional<std::string> sysfs_value(View& view, const Device& device, const std::string& path);

std::string port_path(PortNumber port, std::string_view name);

// From netlink; for a saved tree, from the directories that were saved.
std::vector<PortNumber> ports(View& view, const Device& device);

}  // namespace rdmafs::source
