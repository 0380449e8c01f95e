#pragma once

#include "formatters/counter_meaning.hpp"
#include "fs/state/source/sysfs.hpp"

// The counters that only sysfs has, or has on this kernel.
namespace rdmafs::source {

enum class PmaSelection { all, traffic, link_downed };

// Whole directories in one query each. They fail only if nothing in them can be read.
const Timed<Readings>& pma_counters(View& view, const Device& device, PortNumber port,
                                    PmaSelection selection);
const Timed<Readings>& sysfs_hw_counters(View& view, const Device& device, std::optional<PortNumber> port);

// The errno with which sysfs fails on a hardware counter. Netlink turns them all into EINVAL.
int sysfs_errno(View& view, const Device& device, const std::string& path);

}  // namespace rdmafs::source
