#pragma once

#include <bitset>

#include "netlink/types.hpp"

namespace rdmafs {

// Each is absent where the driver does not tell.
struct FlowControl {
    struct Pause {
        bool received = false;
        bool sent = false;
    };

    std::optional<std::bitset<8>> lossless_priorities;
    std::optional<Pause> pause;
};

struct EthernetState {
    FlowControl flow_control;
    std::string driver;
    Counters statistics;  // those of `ethtool -S`
};

namespace netlink {

class Session;

// `routing` is an rtnetlink session. Every call made here takes the lock that all network configuration
// needs, and holds it while the driver works.
EthernetState query_ethernet(Session& routing, const std::string& interface);

// Those of `ethtool -S`. It takes the same lock, and tells the session of its progress.
Counters query_driver_statistics(const Session& observer, const std::string& interface);

bool is_switched_on(const Session& observer, const std::string& interface);

}  // namespace netlink
}  // namespace rdmafs
