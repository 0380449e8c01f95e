#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formatters/rows/health.hpp"
#include "netlink/posix/clock.hpp"

namespace rdmafs {

// At least so many active physical ports, of at least this rate.
struct Expectation {
    std::uint64_t ports = 0;
    std::optional<double> gigabits_per_second;

    bool operator==(const Expectation&) const = default;
    [[nodiscard]] std::string text() const;
};

// Which findings are meant: CHECK[@WHERE]. Each part is a glob.
struct Selector {
    std::string check;
    std::optional<std::string> place;  // a device's name, or a PCI address
    std::optional<std::string> port;

    bool operator==(const Selector&) const = default;
    [[nodiscard]] bool covers(const Finding& finding) const;
    [[nodiscard]] std::string text() const;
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
    bool is_brief = false;  // the tree is read at once and then ends, so nothing can be waited out
    Duration window = std::chrono::minutes(10);  // how far back a rise counts
    std::vector<Expectation> expectations;
    std::vector<Selector> ignored;       // findings that become notes
    std::optional<std::string> history;  // the directory in which it is kept
    Duration keep = std::chrono::days(30);
    std::uint64_t keep_size = 100'000'000;
    std::string description;  // the options in force, for daemon/options

    [[nodiscard]] bool admits(const std::string& device_name) const;
    [[nodiscard]] bool hides_devices() const { return !include.empty() || !exclude.empty(); }
};

}  // namespace rdmafs
