#pragma once

#include <filesystem>
#include <memory>

#include "fs/host/demo/model.hpp"
#include "fs/host/host.hpp"

namespace rdmafs::scenario {

// Spoils the device DEV for as long as one of these files is in the directory:
//
//   stall-DEV         fail-DEV         counter queries, by netlink or sysfs
//   stall-pma-DEV     fail-pma-DEV     only the files in a port's counters/
//   stall-tables-DEV  fail-tables-DEV  dumps of QPs and CM ids, and queries of them by id
//   stall-ports-DEV   fail-ports-DEV   port queries, and the port's files that ask the driver, such as rate
//   stall-all-DEV                      all of these, and the resource summary
//   slow-DEV                           holds the milliseconds that a counter query takes, before it may fail
//   down-DEV                           port 1 is DOWN
//
// A fail file may hold the errno to give, in place of EIO or the PMA's EINVAL. As in Linux, netlink says
// EINVAL of every counter query that fails.
void add_faults(Host& host, const std::shared_ptr<sim::Kernel>& kernel,
                const std::filesystem::path& directory);

}  // namespace rdmafs::scenario
