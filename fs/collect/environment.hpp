#pragma once

#include <atomic>
#include <functional>

#include "fs/collect/extents.hpp"
#include "fs/collect/memo.hpp"
#include "fs/collect/pma_record.hpp"
#include "fs/collect/saved_devices.hpp"
#include "fs/drivers/drivers.hpp"
#include "fs/host/host.hpp"
#include "fs/sample/settings.hpp"

namespace rdmafs {

// Stands for the kernel's lock on network configuration; see query::Interfaces.
struct NetworkLock {
    std::mutex in_use;
    std::vector<Interface> last_interfaces;  // only the one lane of query::Interfaces touches it
};

// What workers share with the rest of the daemon. The host and the settings never change.
struct Environment {
    Host host;
    Settings settings;
    std::function<TimePoint()> now = std::chrono::steady_clock::now;
    std::atomic<std::uint64_t> netlink_requests{0};
    std::atomic<std::uint64_t> sysfs_reads{0};
    PmaRecord pma{};
    NetworkLock network{};
    Extents extents{};
    SavedDevices saved_devices{};
    Memo<Contents> files{};
    Memo<Port> ports{};
    Memo<std::optional<Counters>> port_counters{};
    Memo<std::vector<const drivers::KnownCounter*>> counter_names{};
    std::function<void(bool is_error, const std::string& message)> log;
};

}  // namespace rdmafs
