#pragma once

#include <atomic>
#include <functional>

#include "fs/host/host.hpp"
#include "fs/queries/pma_record.hpp"
#include "fs/queries/settings.hpp"

namespace rdmafs {

// What workers share with the rest of the daemon. Only the counts and the PMA record change.
struct Environment {
    Host host;
    Settings settings;
    std::function<TimePoint()> now = std::chrono::steady_clock::now;
    std::atomic<std::uint64_t> netlink_requests{0};
    std::atomic<std::uint64_t> sysfs_reads{0};
    PmaRecord pma{};
};

}  // namespace rdmafs
