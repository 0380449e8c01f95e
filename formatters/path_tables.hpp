#pragma once

#include "formatters/rows/ethernet.hpp"
#include "formatters/rows/topology.hpp"
#include "formatters/table.hpp"

// What lies on either side of an adapter: PCIe, and Ethernet.
namespace rdmafs::text {

std::string topology_table(Format format, const std::vector<Topology>& adapters);
std::string ethernet_table(Format format, const std::vector<EthernetPort>& ports);
std::string ethernet_metrics(Format format, const std::vector<EthernetPort>& ports);

}  // namespace rdmafs::text
