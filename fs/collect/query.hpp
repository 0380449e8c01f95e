#pragma once

#include <compare>
#include <string>

#include "fs/cache/query.hpp"
#include "netlink/devices.hpp"

// What all of rdmafs's queries are made from. Besides what fs/cache/query.hpp lists, each has
//
//   std::string topic() const;         for the log
//   Answer run(HostAccess&) const;     on a worker
//
// and, unless it is about the host as a whole, a member `device`.
namespace rdmafs {

class HostAccess;

using cache::Reuse;

namespace lanes {

inline constexpr cache::Lane names;       // what the kernel holds in memory
inline constexpr cache::Lane attributes;  // of ports, which drivers ask the hardware about
inline constexpr cache::Lane counters;
inline constexpr cache::Lane objects;
inline constexpr cache::Lane summaries;
inline constexpr cache::Lane partitions;
inline constexpr cache::Lane commands{.width = 1};  // optional counters are read, changed and written back
inline constexpr cache::Lane modes{.width = 1, .shared = true};  // see netlink::query_counter_mode()
inline constexpr cache::Lane interfaces{.width = 1};
inline constexpr cache::Lane ethernet{.width = 1};
inline constexpr cache::Lane pci;
inline constexpr cache::Lane product_data{.width = 16};
inline constexpr cache::Lane cards{.width = 16};  // so that one card that is stuck leaves room for the rest
inline constexpr cache::Lane network_lock{.width = 1};
inline constexpr cache::Lane processes;
inline constexpr cache::Lane callers;
inline constexpr cache::Lane configuration{.width = 1};
inline constexpr cache::Lane history{.width = 4};
inline constexpr cache::Lane rendering{.width = 4, .can_stall = false};

}  // namespace lanes

// Netlink knows a device by its index, and sysfs by its name.
struct DeviceKey {
    DeviceKey(const Device& device)  // NOLINT(google-explicit-constructor): queries are written with devices
        : index(device.index), name(device.name) {}

    DeviceIndex index;
    std::string name;

    auto operator<=>(const DeviceKey&) const = default;
};

inline cache::Subject subject_of(DeviceIndex device) {
    return cache::Subject{raw(device)};
}

inline std::string about_port(PortNumber port, const char* topic) {
    return "port " + std::to_string(raw(port)) + ' ' + topic;
}

template <class Value>
struct Timed {
    Value value;
    TimePoint taken;
};

}  // namespace rdmafs
