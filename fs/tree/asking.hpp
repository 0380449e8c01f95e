#pragma once

#include "fs/collect/engine.hpp"
#include "fs/collect/netlink.hpp"
#include "fs/collect/sysfs.hpp"

// What a step needs to know to find or show a single file. Tables are made from samples instead.
namespace rdmafs::ask {

const std::vector<Device>& devices(Request& request);
// Throws Error::device_removed().
const Device& device(Request& request, DeviceIndex index);
const Features& features(Request& request);
std::vector<PortNumber> ports(Request& request, const Device& device);

// `device` is nullptr for a path from the root of sysfs. The first two give nothing for what is not there.
const std::optional<std::vector<SysfsEntry>>& sysfs_directory(Request& request, const Device* device,
                                                              const std::string& path);
const SysfsEntry* sysfs_entry(Request& request, const Device* device, const std::string& path);
const std::string& sysfs_file(Request& request, const Device* device, const std::string& path);

// Each is empty on a kernel without statistics.
const std::optional<Counters>& netlink_counters(Request& request, const Device& device, PortNumber port);
std::span<const QpCounter> qp_counters(Request& request, const Device& device, PortNumber port);

}  // namespace rdmafs::ask
