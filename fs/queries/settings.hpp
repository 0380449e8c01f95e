#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/cache/clock.hpp"

namespace rdmafs {

// At least so many active physical ports, of at least this rate.
struct Expectation {
    std::uint64_t ports = 0;
    std::optional<double> gigabits_per_second;

    bool operator==(const Expectation&) const = default;
    [[nodiscard]] std::string text() const;
};

// Globs. The findings that match become notes.
struct Exemption {
    std::string check;
    std::optional<std::string> device;

    [[nodiscard]] bool covers(const std::string& check_name,
                              const std::optional<std::string>& device_name) const;
};

struct Settings {
    Duration ttl = std::chrono::milliseconds(250);
    Duration timeout = std::chrono::seconds(2);
    std::optional<Duration> watch;
    std::vector<std::string> include;  // globs; none means every device
    std::vector<std::string> exclude;
    std::optional<std::string> cgroup;  // as /proc has it; only what its threads own is shown
    bool show_owners = false;
    bool strict = false;  // a table that lacks a device's rows fails
    bool read_only = false;
    Duration window = std::chrono::minutes(10);  // how far back a rise counts
    std::vector<Expectation> expectations;
    std::vector<Exemption> exemptions;
    std::string description;  // the options in force, for daemon/options

    [[nodiscard]] bool admits(const std::string& device_name) const;
};

}  // namespace rdmafs
