#pragma once

#include <optional>
#include <string>
#include <vector>

#include "netlink/resources.hpp"

namespace rdmafs {

// What automatic mode groups QPs by. A set of bits; none of them turns automatic mode off.
enum class AutoMask : std::uint32_t { off = 0, type = 1, pid = 2, type_and_pid = 3 };

struct CounterMode {
    BindingMode mode = BindingMode::none;
    AutoMask mask = AutoMask::off;
};

// One of a port's hardware counters, without its value.
struct OfferedCounter {
    std::string name;
    std::uint32_t index = 0;
    std::optional<Switch> enabled;  // optional counters only
};

namespace netlink {

// A request about the counters that a port's QPs are bound to.
Message qp_statistics_request(Command command, PortId port);

// EINVAL if the port has no counters, and also if the driver fails.
Counters query_port_counters(Session& session, PortId port);

// Asks no hardware. Empty if the port has no counters, or the kernel cannot list them.
std::vector<OfferedCounter> query_offered_counters(Session& session, PortId port);

// The kernel answers from static variables, so two of these must never run at once.
CounterMode query_counter_mode(Session& session, PortId port);

std::vector<QpCounter> query_qp_counters(Session& session, PortId port);

// Has the driver read each of the port's per-QP counters once. Returns how many values one has, or 0.
std::size_t sample_qp_counters(Session& session, PortId port);

}  // namespace netlink
}  // namespace rdmafs
