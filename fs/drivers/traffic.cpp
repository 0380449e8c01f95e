#include <algorithm>
#include <array>
#include <limits>

#include "fs/drivers/catalogue.hpp"
#include "fs/drivers/drivers.hpp"

namespace rdmafs::drivers {
namespace {

constexpr std::array<TrafficNames, 2> pma_traffic{{
    {"port_rcv_data_64", "port_xmit_data_64", "port_rcv_packets_64", "port_xmit_packets_64"},
    {"port_rcv_data", "port_xmit_data", "port_rcv_packets", "port_xmit_packets"},
}};

// Nothing if none of the counters is there or one has no value, and an empty total if one is full.
std::optional<std::optional<std::uint64_t>> sum_of(const Driver& driver, CounterSource source,
                                                   std::string_view names, std::uint64_t unit,
                                                   const Lookup& lookup) {
    std::optional<std::uint64_t> total;
    while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        names.remove_prefix(std::min(name.size() + 1, names.size()));
        const std::optional<std::uint64_t>* reading = lookup(source, name);
        if (reading == nullptr) {
            continue;
        }
        if (!reading->has_value()) {
            return std::nullopt;
        }
        const std::uint64_t so_far = total.value_or(0);
        if (is_saturated(meaning_of(driver, source, name), **reading).value_or(false) ||
            **reading > (std::numeric_limits<std::uint64_t>::max() - so_far) / unit) {
            return std::optional<std::uint64_t>();
        }
        total = so_far + **reading * unit;
    }
    return total ? std::optional<std::optional<std::uint64_t>>(total) : std::nullopt;
}

// Other drivers' names come last, for a driver or a kernel that nobody has listed.
std::optional<std::uint64_t> first_total(const Driver& driver, std::string_view TrafficNames::*quantity,
                                         std::uint64_t pma_unit, const Lookup& lookup) {
    std::optional<std::optional<std::uint64_t>> total;
    const auto consider = [&](CounterSource source, std::span<const TrafficNames> choices,
                              std::uint64_t unit) {
        for (const TrafficNames& names : choices) {
            total = total ? total : sum_of(driver, source, names.*quantity, unit, lookup);
        }
    };
    consider(CounterSource::pma, pma_traffic, pma_unit);
    consider(CounterSource::driver, driver.traffic, 1);
    for (const Driver& other : catalogue()) {
        consider(CounterSource::driver, other.traffic, 1);
    }
    return total.value_or(std::nullopt);
}

}  // namespace

TrafficTotals traffic_totals(const Driver& driver, const Lookup& lookup) {
    const auto total = [&](std::string_view TrafficNames::*quantity, std::uint64_t pma_unit) {
        return first_total(driver, quantity, pma_unit, lookup);
    };
    return {total(&TrafficNames::received_bytes, driver.pma_data_unit),
            total(&TrafficNames::sent_bytes, driver.pma_data_unit), total(&TrafficNames::received_packets, 1),
            total(&TrafficNames::sent_packets, 1)};
}

bool counts_pma_traffic(const KnownCounter& counter) {
    const std::string& name = counter.name;
    return counter.meaning.source == CounterSource::pma &&
           std::ranges::any_of(pma_traffic, [&](const TrafficNames& set) {
               return name == set.received_bytes || name == set.sent_bytes || name == set.received_packets ||
                      name == set.sent_packets;
           });
}

bool is_pma_traffic(std::string_view name) {
    return name.find("_data") != std::string_view::npos || name.find("_packets") != std::string_view::npos;
}

}  // namespace rdmafs::drivers
