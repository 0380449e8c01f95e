#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "netlink/types.hpp"

// What counters mean. That is told from their names, never from a device's name.
namespace rdmafs {

struct Reading {
    // The InfiniBand performance agent's counters stop at their maximum. Drivers' own wrap, or never fill.
    enum class Source { pma, driver };

    std::string name;
    std::optional<std::uint64_t> value;  // absent if the file failed, or held no number
    Source source = Source::driver;
};

using Readings = std::vector<Reading>;

struct TrafficTotals {
    std::optional<std::uint64_t> received_bytes;
    std::optional<std::uint64_t> sent_bytes;
    std::optional<std::uint64_t> received_packets;
    std::optional<std::uint64_t> sent_packets;
};

namespace text {

const Reading* find_reading(const Readings& readings, std::string_view name);

// Whether a PMA counter is one of those that count traffic, which a separate query reads.
bool is_pma_traffic(std::string_view name);

bool is_gauge(std::string_view name);
bool is_error_counter(std::string_view name);

// Whether it is stuck at the largest value that its width holds. Nothing if it cannot saturate.
std::optional<bool> saturation(const Reading& reading);

// The files in sysfs's counters/ and counters_ext/ that traffic_totals() looks at.
std::span<const std::string_view> pma_traffic_counters();

TrafficTotals traffic_totals(const Readings& readings);

}  // namespace text
}  // namespace rdmafs
