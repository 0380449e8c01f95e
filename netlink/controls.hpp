#pragma once

#include <optional>
#include <string_view>

#include "netlink/statistics.hpp"

// The setters. Each throws the kernel's errno, explained where the errno alone would mislead.
namespace rdmafs::netlink {

void set_auto_mode(Session& session, PortId port, AutoMask mask);

// Without a counter, to a new one.
void bind_qp(Session& session, PortId port, Qpn qp, std::optional<CounterId> counter);

// Without a counter, it is looked up, which fails if that has too many QPs to be listed.
void unbind_qp(Session& session, PortId port, Qpn qp, std::optional<CounterId> counter = std::nullopt);

// The kernel replaces the whole set, so this reads it first. Callers must not overlap on a port.
void set_optional_counter(Session& session, PortId port, std::string_view name, Switch state);

}  // namespace rdmafs::netlink
