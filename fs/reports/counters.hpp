#pragma once

#include "formatters/rows/reports.hpp"
#include "fs/reports/engine.hpp"

// Counters, from wherever this kernel and this driver have them. Failures are treated as in links.hpp.
namespace rdmafs::report {

// The device's own, and then each port's.
std::vector<CounterSet> device_counters(Request& request, const Device& device);
std::optional<std::uint64_t> times_link_went_down(Request& request, const Device& device, PortNumber port);

std::vector<CounterSet> counters(Request& request);
std::vector<Traffic> traffic(Request& request);

}  // namespace rdmafs::report
