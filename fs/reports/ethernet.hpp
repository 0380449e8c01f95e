#pragma once

#include "formatters/rows/ethernet.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

// It alone asks query::Ethernet. Representors are left out.
std::vector<EthernetPort> ethernet(Request& request);

}  // namespace rdmafs::report
