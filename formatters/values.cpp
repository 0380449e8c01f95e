#include "formatters/values.hpp"

#include <fmt/format.h>

#include "formatters/addresses.hpp"

namespace rdmafs::text {
namespace {

template <class Enum>
std::string numbered(Enum value, std::string_view name, std::string_view unknown) {
    return fmt::format("{}: {}\n", unsigned{raw(value)}, name.empty() ? unknown : name);
}

}  // namespace

std::string line(const std::string& value) {
    return value + '\n';
}

std::string guid_line(const Guid& value) {
    return line(guid(value));
}

std::string node_type(const NodeType& value) {
    const Names names{"", "CA", "switch", "router", "RNIC", "usNIC", "usNIC UDP", "unspecified"};
    return numbered(value, nth_name(names, raw(value)), "<unknown>");
}

std::string port_state(const PortState& value) {
    return numbered(value, name_of(value), "UNKNOWN");
}

std::string physical_state(const PhysicalState& value) {
    const Names names{
        "",        "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery",
        "Phy Test"};
    return numbered(value, nth_name(names, raw(value)), "<unknown>");
}

std::string lid(const std::uint32_t& value) {
    return fmt::format("0x{:x}\n", value);
}

std::string capability_mask(const std::uint64_t& flags) {
    return fmt::format("0x{:08x}\n", static_cast<std::uint32_t>(flags));
}

std::string device_capabilities(const std::uint64_t& flags) {
    return line(device_capability_names(flags));
}

std::string port_capabilities(const std::uint64_t& flags) {
    return line(port_capability_names(flags));
}

std::string qpn_lines(const std::vector<Qpn>& qps) {
    std::string out;
    for (const Qpn qp : qps) {
        out += number(qp);
    }
    return out;
}

std::string counter_mode(CounterMode mode) {
    if (mode.mode != BindingMode::automatic) {
        return name_or_number(mode.mode);
    }
    switch (mode.mask) {
        case AutoMask::type: return "auto";
        case AutoMask::pid: return "auto pid";
        case AutoMask::type_and_pid: return "auto type,pid";
        default: return fmt::format("auto {}", raw(mode.mask));
    }
}

// While any counter exists, a port in automatic mode cannot change its mask. Once the port has left
// that mode, a grouping by pid is visible only while the owner lives.
CounterMode mode_of(const QpCounter& counter, CounterMode port_mode) {
    if (counter.mode != BindingMode::automatic || port_mode.mode == BindingMode::automatic) {
        return {counter.mode, port_mode.mask};
    }
    if (!counter.qp_type) {
        return {counter.mode, AutoMask::pid};
    }
    return {counter.mode, counter.owner.thread ? AutoMask::type_and_pid : AutoMask::type};
}

}  // namespace rdmafs::text
