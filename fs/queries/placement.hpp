#pragma once

#include <map>

#include "formatters/rows/reports.hpp"
#include "fs/queries/sysfs.hpp"

// Where a device is, in the fabric and in the machine. Only sysfs knows.
namespace rdmafs::query {

// The valid entries.
struct Gids {
    using Answer = std::vector<GidEntry>;
    static constexpr const cache::Lane& lane = lanes::names;
    DeviceKey device;
    PortNumber port;
    auto operator<=>(const Gids&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "GIDs"); }
    Answer run(HostAccess& host) const;
};

struct Placement {
    struct Answer {
        std::optional<std::string> pci_address;
        std::optional<std::uint64_t> numa_node;
        std::multimap<PortNumber, std::string> netdevs;  // those of the same PCI function
    };
    static constexpr const cache::Lane& lane = lanes::names;
    static constexpr Reuse reuse = Reuse::structure;
    DeviceKey device;
    auto operator<=>(const Placement&) const = default;
    static std::string topic() { return "PCI address"; }
    Answer run(HostAccess& host) const;
};

}  // namespace rdmafs::query
