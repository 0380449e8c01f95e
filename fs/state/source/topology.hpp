#pragma once

#include <map>

#include "formatters/rows/reports.hpp"
#include "fs/state/source/sysfs.hpp"

// Where a device is, in the fabric and in the machine. Only sysfs knows.
namespace rdmafs::source {

// The valid entries.
const std::vector<GidEntry>& gids(View& view, const Device& device, PortNumber port);

struct Placement {
    std::optional<std::string> pci_address;
    std::optional<std::uint64_t> numa_node;
    std::multimap<PortNumber, std::string> netdevs;  // those of the same PCI function
};

const Placement& placement(View& view, const Device& device);

}  // namespace rdmafs::source
