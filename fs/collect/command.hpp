#pragma once

#include <variant>

#include "fs/collect/host_access.hpp"

namespace rdmafs::query {

// One write to a control file. It outdates all that was known about the device.
struct Command {
    using Answer = std::monostate;
    static constexpr const cache::Lane& lane = lanes::commands;
    static constexpr Reuse reuse = Reuse::command;
    DeviceKey device;
    std::string path;
    std::function<void(HostAccess&)> change;  // follows from the request and the path, so it is not compared
    auto operator<=>(const Command& other) const { return path <=> other.path; }
    [[nodiscard]] std::string topic() const { return "writing " + path; }
    Answer run(HostAccess& host) const {
        change(host);
        return {};
    }
};

}  // namespace rdmafs::query
