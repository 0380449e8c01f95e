#pragma once

#include "formatters/reports.hpp"
#include "fs/state/sysfs_sources.hpp"

// Puts netlink and sysfs together, into the reports behind the operator's tables. What fails is left
// absent, and noted in the tally; the whole-host forms fail only if nothing could be read.
namespace rdmafs::survey {

// State and rate alone.
Link link_status(View& view, const Device& device, PortNumber port, Tally& tally);
std::optional<std::uint64_t> times_link_went_down(View& view, const Device& device, PortNumber port,
                                                  Tally& tally);

std::vector<Link> links(View& view);
std::vector<PortGids> gids(View& view);
std::vector<CounterSet> counters(View& view);
std::vector<Traffic> traffic(View& view);
std::vector<DeviceHealth> health(View& view);

}  // namespace rdmafs::survey
