#pragma once

#include "formatters/rows/usage.hpp"

namespace rdmafs::text {

// A count is absent if its kind of object could not be read.
struct ObjectCounts {
    std::optional<std::uint64_t> qps;
    std::optional<std::uint64_t> qps_in_error;
    std::optional<std::uint64_t> cqs;
    std::optional<std::uint64_t> mrs;
    std::optional<std::uint64_t> mr_bytes;
    std::optional<std::uint64_t> cm_ids;
};

struct Usage : ObjectCounts {
    const Device* device = nullptr;
    const Owner* owner = nullptr;
    const Processes* processes = nullptr;
};

struct JobUsage : ObjectCounts {
    const Device* device = nullptr;
    std::optional<std::string> name;
    std::optional<std::string> cgroup;
    std::optional<std::uint64_t> processes;
    std::optional<std::uint64_t> uid;  // if they all have the same
    std::optional<std::uint64_t> pinned_bytes;
    std::optional<std::uint64_t> memlock_percent;  // of the process that is nearest to its limit
    JobTraffic traffic;
    CgroupCharge charge;
};

// Processes come first, then owners that have gone, then the kernel.
std::vector<Usage> usage_by_process(const Holdings& holdings);
// Likewise, and jobs with names before bare cgroups.
std::vector<JobUsage> usage_by_job(const JobHoldings& jobs);

}  // namespace rdmafs::text
