#pragma once

#include "formatters/rows/pci.hpp"
#include "formatters/rows/topology.hpp"
#include "fs/host/file_tree.hpp"

// The PCI tree, from sysfs. Directories are from its root.
namespace rdmafs::pci {

// Of all the functions.
std::vector<std::string> directories(const FileTree& sysfs);

// Nothing for a virtual function, or one of no interest. One that is known to have had a device is of
// interest.
std::optional<PciFunction> read_function(const FileTree& sysfs, const std::string& directory,
                                         bool had_device = false);

struct WayToRoot {
    PciePath path;
    std::optional<std::string> cpus;
    bool is_hidden = true;  // by a virtual machine, or by what was left out of a saved tree
};

WayToRoot read_way_to_root(const FileTree& sysfs, const std::string& directory);

// Whether its product data are worth reading, for the mark of a card that manages NVSwitches.
bool may_manage_switches(const FileTree& sysfs, const std::string& function);

// Nothing if it cannot be read, as by anyone but root. It asks the card, four bytes at a time.
std::optional<ProductData> read_product_data(const FileTree& sysfs, const std::string& directory);

}  // namespace rdmafs::pci
