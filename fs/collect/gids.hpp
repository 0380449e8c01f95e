#pragma once

#include "formatters/rows/links.hpp"
#include "fs/collect/host_access.hpp"

namespace rdmafs::query {

// A port's valid entries. Only sysfs has them.
struct Gids {
    using Answer = std::vector<GidEntry>;
    static constexpr const cache::Lane& lane = lanes::names;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const Gids&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "GIDs"); }
    Answer run(HostAccess& host) const;
};

// Whether a RoCE port has an IP address that a job could use. Nothing if it has no GID at all.
std::optional<bool> has_address(HostAccess& host, const DeviceKey& device, PortNumber port);

// The valid ones. Each index is a query of the hardware.
struct PartitionKeys {
    using Answer = std::vector<std::uint16_t>;
    static constexpr const cache::Lane& lane = lanes::partitions;
    static constexpr Reuse reuse = Reuse::structure;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const PartitionKeys&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "partition keys"); }
    Answer run(HostAccess& host) const;
};

}  // namespace rdmafs::query
