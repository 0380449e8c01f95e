#pragma once

#include "formatters/resource_tables.hpp"

namespace rdmafs::text {

// The /proc/rdma_cm of 2009, byte for byte, except that a column widens rather than touch the next.
std::string cm_table(const Inventory<CmId>& inventory, const NetdevFinder& netdevs);

}  // namespace rdmafs::text
