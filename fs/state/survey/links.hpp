#pragma once

#include "formatters/rows/reports.hpp"
#include "fs/state/view.hpp"

// Ports and their addresses, from netlink and sysfs together. What fails is left absent, and noted in
// the tally; the whole-host forms fail only if nothing could be read.
namespace rdmafs::survey {

std::optional<Guid> node_guid(View& view, const Device& device);

// State and rate alone.
Link link_status(View& view, const Device& device, PortNumber port, Tally& tally);
Link describe_link(View& view, const Device& device, PortNumber port, Tally& tally);

std::vector<Link> links(View& view);
std::vector<PortGids> gids(View& view);

}  // namespace rdmafs::survey
