#pragma once

#include <atomic>
#include <functional>

#include "fs/host/host.hpp"
#include "fs/state/settings.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/session.hpp"

namespace rdmafs {

// What workers share with the rest of the daemon. Only the counts change.
struct Environment {
    Host host;
    Settings settings;
    std::function<TimePoint()> now = std::chrono::steady_clock::now;
    std::atomic<std::uint64_t> netlink_requests{0};
    std::atomic<std::uint64_t> sysfs_reads{0};
};

// A worker thread's means of asking the host. Every call may block.
class Probe {
public:
    explicit Probe(Environment& environment);

    Environment& environment;
    netlink::Session rdma;
    // Set by a query that succeeded only in part, for the log.
    std::optional<Error> setback;

    // Each sign of life goes there, and puts off the deadline of those who wait.
    void report_progress_to(std::atomic<TimePoint>* progress) { progress_ = progress; }
    void made_progress();

    std::string read_sysfs(const std::string& path);

    // Calls `use` with the device's directory in sysfs. Sysfs goes by name, and a name can pass to
    // another device, so the result counts only if the device still has that name afterwards.
    void in_directory_of(const Device& device, const std::function<void(const std::string&)>& use);

private:
    std::atomic<TimePoint>* progress_ = nullptr;
};

}  // namespace rdmafs
