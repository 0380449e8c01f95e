#pragma once

#include "fs/host/demo/model.hpp"
#include "fs/host/memory_tree.hpp"
#include "netlink/cable.hpp"
#include "netlink/ethernet.hpp"

// What lies around the demo's adapters: the PCI tree with its GPUs, the Ethernet interfaces and their cables.
namespace rdmafs::sim {

void add_surroundings(MemoryTree& sysfs);

// Returns the function's directory.
std::string add_function_of(MemoryTree& sysfs, const rdmafs::Device& device);

// The members of the other classes that belong to a device: its character devices and its interfaces.
void add_related_classes(MemoryTree& sysfs, const Device& device, const std::vector<Interface>& interfaces,
                         const std::string& function);

EthernetState demo_ethernet(const std::string& interface);

Cable demo_cable(const std::string& interface);

}  // namespace rdmafs::sim
