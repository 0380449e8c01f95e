#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace rdmafs {

using Duration = std::chrono::steady_clock::duration;
using TimePoint = std::chrono::steady_clock::time_point;

struct Settings {
    Duration ttl = std::chrono::milliseconds(250);
    Duration timeout = std::chrono::seconds(2);
    std::optional<Duration> watch;
    std::vector<std::string> include;  // globs; none means every device
    std::vector<std::string> exclude;
    bool show_owners = false;
    bool read_only = false;
    std::string description;  // the options in force, for daemon/options

    [[nodiscard]] bool admits(const std::string& device_name) const;
};

}  // namespace rdmafs
