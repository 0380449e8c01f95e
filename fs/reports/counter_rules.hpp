#pragma once

#include "fs/reports/rules.hpp"

namespace rdmafs::rules {

// The findings among one port's counters, without their device and port.
std::vector<Finding> counter_findings(const PortFacts& port);

std::vector<Finding> rise_findings(std::span<const CounterFacts> counters,
                                   std::optional<double> gigabits_per_second);

}  // namespace rdmafs::rules
