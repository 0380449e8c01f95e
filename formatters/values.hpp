#pragma once

#include <string>
#include <vector>

#include "formatters/names.hpp"
#include "netlink/devices.hpp"
#include "netlink/statistics.hpp"

// Files of one value. Where sysfs has the same file, these are its bytes (drivers/infiniband/core/sysfs.c).
namespace rdmafs::text {

std::string line(const std::string& value);
std::string guid_line(const Guid& value);
std::string node_type(const NodeType& value);
std::string port_state(const PortState& value);
std::string physical_state(const PhysicalState& value);
std::string lid(const std::uint32_t& value);
std::string capability_mask(const std::uint64_t& flags);
std::string device_capabilities(const std::uint64_t& flags);
std::string port_capabilities(const std::uint64_t& flags);
std::string qpn_lines(const std::vector<Qpn>& qps);

template <class Number>
std::string number(const Number& value) {
    return line(std::to_string(static_cast<std::uint64_t>(value)));
}

template <Named Enum>
std::string name(const Enum& value) {
    return line(name_or_number(value));
}

// In the words that counter_mode accepts, without a newline.
std::string counter_mode(CounterMode mode);

// The mode that made a counter, which the kernel shows only by the fields that it sends.
CounterMode mode_of(const QpCounter& counter, CounterMode port_mode);

}  // namespace rdmafs::text
