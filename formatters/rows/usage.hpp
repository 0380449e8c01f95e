#pragma once

#include <map>

#include "formatters/owners.hpp"
#include "netlink/devices.hpp"
#include "netlink/resources.hpp"

// The rows of `processes` and `jobs`.
namespace rdmafs {

struct JobTraffic {
    std::optional<std::uint64_t> received_bytes;
    std::optional<std::uint64_t> sent_bytes;
    std::optional<std::uint64_t> retries;
};

// What the RDMA cgroup controller counts on one device.
struct CgroupCharge {
    std::optional<std::uint64_t> handles;
    std::optional<std::uint64_t> max_handles;
    std::optional<std::uint64_t> objects;
    std::optional<std::uint64_t> max_objects;
    std::optional<std::uint64_t> peak_handles;
    std::optional<std::uint64_t> peak_objects;
    std::optional<std::uint64_t> refused_handles;
    std::optional<std::uint64_t> refused_objects;
};

struct ChargedDevice {
    std::string name;
    std::optional<DeviceIndex> index;  // where devices of several namespaces have that name
    auto operator<=>(const ChargedDevice&) const = default;
};
using DeviceCharges = std::map<ChargedDevice, CgroupCharge>;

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
    bool may_hold_unlisted = false;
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

}  // namespace rdmafs
