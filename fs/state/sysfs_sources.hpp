#pragma once

#include "fs/state/netlink_sources.hpp"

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
std::optional<std::string_view> sysfs_value(View& view, const Device& device, const std::string& path);

// The errno with which sysfs fails on a hardware counter. Netlink turns them all into EINVAL.
int sysfs_errno(View& view, const Device& device, const std::string& path);

std::string port_path(PortNumber port, std::string_view name);

// From netlink; for a saved tree, from the directories that were saved.
std::vector<PortNumber> ports(View& view, const Device& device);

enum class PmaSelection { all, traffic, link_downed };

// Whole directories in one query each. They fail only if nothing in them can be read.
const Timed<Readings>& pma_counters(View& view, const Device& device, PortNumber port,
                                    PmaSelection selection);
const Timed<Readings>& sysfs_hw_counters(View& view, const Device& device, std::optional<PortNumber> port);

// The valid entries.
const std::vector<GidEntry>& gids(View& view, const Device& device, PortNumber port);

struct Placement {
    std::optional<std::string> pci_address;
    std::optional<std::uint64_t> numa_node;
    std::multimap<PortNumber, std::string> netdevs;  // those of the same PCI function
};

const Placement& placement(View& view, const Device& device);

}  // namespace rdmafs::source
