#pragma once

#include "fs/reports/rules.hpp"

namespace rdmafs::rules {

// The findings among one port's counters, without their device and port.
std::vector<Finding> counter_findings(const PortFacts& port);

std::vector<std::string> pma_check_names();

}  // namespace rdmafs::rules
