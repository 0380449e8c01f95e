#pragma once

#include "formatters/rows/reports.hpp"
#include "fs/state/view.hpp"

// Counters, from wherever this kernel and this driver have them. Failures are treated as in links.hpp.
namespace rdmafs::survey {

// The device's own, and then each port's.
std::vector<CounterSet> device_counters(View& view, const Device& device, Tally& tally);
std::optional<std::uint64_t> times_link_went_down(View& view, const Device& device, PortNumber port,
                                                  Tally& tally);

std::vector<CounterSet> counters(View& view);
std::vector<Traffic> traffic(View& view);

}  // namespace rdmafs::survey
