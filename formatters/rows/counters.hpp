#pragma once

#include <array>
#include <chrono>

#include "netlink/devices.hpp"

// The rows of `counters`, `errors` and `traffic`.
namespace rdmafs {

// The InfiniBand performance agent fills sysfs's counters/ and counters_ext/, and the driver the rest.
enum class CounterSource : std::uint8_t { pma, driver };

// `other` is for a counter that is not listed, and whose name says no more than that it is an error.
enum class ErrorKind : std::uint8_t { link, drop, retry, fatal, teardown, other, pcie };

constexpr std::string_view name_of(ErrorKind kind) {
    return std::array{"link", "drop", "retry", "fatal", "teardown", "other", "pcie"}.at(raw(kind));
}

struct Reading {
    std::string_view name;
    CounterSource source = CounterSource::driver;
    std::optional<ErrorKind> error;
    bool gauge = false;
    bool exists = true;                  // false if the hardware says that it has no such counter
    std::optional<std::uint64_t> value;  // absent too if the file failed, or held no number
    std::optional<bool> saturated;       // absent if it cannot be
    std::optional<std::uint64_t> rise;   // within the window; absent until there are two samples
    std::optional<std::chrono::system_clock::time_point> last_rise;
    bool is_exact = true;  // otherwise a span's rise was at least that
};

struct TrafficTotals {
    std::optional<std::uint64_t> received_bytes;
    std::optional<std::uint64_t> sent_bytes;
    std::optional<std::uint64_t> received_packets;
    std::optional<std::uint64_t> sent_packets;
};

struct CounterSet {
    const Device* device = nullptr;
    std::optional<PortNumber> port;  // absent for the device's own counters
    std::vector<Reading> readings;
    bool complete = true;
    TrafficTotals traffic;
};

struct TrafficRates {
    std::optional<std::uint64_t> received_bytes_per_second;
    std::optional<std::uint64_t> sent_bytes_per_second;
    std::optional<std::chrono::duration<double>> interval;
    std::optional<std::uint64_t> received_packets_per_second;
    std::optional<std::uint64_t> sent_packets_per_second;
};

struct Traffic {
    const Device* device = nullptr;
    std::optional<PortNumber> port;  // absent in the one row of a device without ports
    TrafficTotals totals;
    TrafficRates rates;
};

}  // namespace rdmafs
