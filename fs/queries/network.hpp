#pragma once

#include "formatters/rows/ethernet.hpp"
#include "fs/queries/host_access.hpp"

// The queries about network interfaces. Those that need the kernel's lock on network configuration have no
// `device`, so that an interface that stalls makes no RDMA device unreadable.
namespace rdmafs::query {

struct Interfaces {
    using Answer = std::vector<Interface>;
    static constexpr const cache::Lane& lane = lanes::interfaces;
    auto operator<=>(const Interfaces&) const = default;
    static std::string topic() { return "network interfaces"; }
    static Answer run(HostAccess& host);
};

// A number in an interface's directory in sysfs, which needs no such lock. A saved tree may have that
// directory only below the device.
struct InterfaceNumber {
    using Answer = Timed<std::optional<std::uint64_t>>;
    static constexpr const cache::Lane& lane = lanes::names;
    DeviceKey device;
    std::string path;  // NAME/FILE
    auto operator<=>(const InterfaceNumber&) const = default;
    [[nodiscard]] std::string topic() const { return path; }
    Answer run(HostAccess& host) const;
};

// Without its carrier's count, which sysfs has.
struct Ethernet {
    using Answer = PhysicalInterface;
    static constexpr const cache::Lane& lane = lanes::ethernet;
    std::string interface;
    auto operator<=>(const Ethernet&) const = default;
    [[nodiscard]] std::string topic() const { return interface + ": flow control and statistics"; }
    Answer run(HostAccess& host) const;
};

}  // namespace rdmafs::query
