#pragma once

#include "fs/queries/pci.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

// That of its physical function. Nothing for a device that is on no PCI function.
const query::PathToRoot::Answer* path_to_root(Request& request, const Device& device);

std::vector<Topology> topology(Request& request);

}  // namespace rdmafs::report
