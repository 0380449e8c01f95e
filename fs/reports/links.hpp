#pragma once

#include "formatters/rows/reports.hpp"
#include "fs/reports/engine.hpp"

// Ports and their addresses, from netlink and sysfs together. What fails is left absent; the whole-host
// forms fail only if nothing could be read.
namespace rdmafs::report {

std::optional<Guid> node_guid(Request& request, const Device& device);
std::optional<std::string> firmware(Request& request, const Device& device);

// State and rate alone.
Link link_status(Request& request, const Device& device, PortNumber port);
Link describe_link(Request& request, const Device& device, PortNumber port);

std::vector<Link> links(Request& request);
std::vector<PortGids> gids(Request& request);

}  // namespace rdmafs::report
