#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "netlink/types.hpp"

namespace rdmafs {

// Named numbers, in the kernel's order. Sets differ between ports and kernels, so go by name.
using Counters = std::vector<Counter>;

inline std::optional<std::uint64_t> value_of(const Counters& counters, std::string_view name) {
    for (const Counter& counter : counters) {
        if (counter.name == name) {
            return counter.value;
        }
    }
    return std::nullopt;
}

namespace netlink {

class Session;

// How many objects of each kind the device has.
Counters query_summary(Session& session, DeviceIndex device);

}  // namespace netlink
}  // namespace rdmafs
