#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/cache/clock.hpp"

namespace rdmafs {

struct Settings {
    Duration ttl = std::chrono::milliseconds(250);
    Duration timeout = std::chrono::seconds(2);
    std::optional<Duration> watch;
    std::vector<std::string> include;  // globs; none means every device
    std::vector<std::string> exclude;
    bool show_owners = false;
    bool strict = false;  // a table that lacks a device's rows fails
    bool read_only = false;
    std::string description;  // the options in force, for daemon/options

    [[nodiscard]] bool admits(const std::string& device_name) const;
};

}  // namespace rdmafs
