#pragma once

#include "formatters/rows/links.hpp"
#include "fs/queries/sysfs.hpp"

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

}  // namespace rdmafs::query
