#include <array>
#include <limits>
#include <vector>

#include "fs/drivers/catalogue.hpp"
#include "fs/drivers/drivers.hpp"

namespace rdmafs::drivers {
namespace {

constexpr std::array<TrafficNames, 2> pma_traffic{{
    {"port_rcv_data_64", "port_xmit_data_64", "port_rcv_packets_64", "port_xmit_packets_64"},
    {"port_rcv_data", "port_xmit_data", "port_rcv_packets", "port_xmit_packets"},
}};

struct Sum {
    CounterSource source;
    std::string_view names;
    std::uint64_t unit = 1;
};

// The best first. Other drivers' names come last, for a driver or a kernel that nobody has listed.
std::vector<Sum> sums_for(const Driver& driver, std::string_view TrafficNames::*quantity,
                          std::uint64_t pma_unit) {
    std::vector<Sum> sums;
    const auto add = [&](CounterSource source, std::span<const TrafficNames> choices, std::uint64_t unit) {
        for (const TrafficNames& names : choices) {
            sums.push_back({source, names.*quantity, unit});
        }
    };
    add(CounterSource::pma, pma_traffic, pma_unit);
    add(CounterSource::driver, driver.traffic, 1);
    for (const Driver& other : catalogue()) {
        add(CounterSource::driver, other.traffic, 1);
    }
    return sums;
}

std::optional<std::uint64_t> first_total(const Driver& driver, const std::vector<Sum>& sums,
                                         const Lookup& lookup) {
    for (const Sum& sum : sums) {
        std::optional<std::uint64_t> total;
        for (const std::string_view name : names_in(sum.names)) {
            const std::optional<std::uint64_t>* reading = lookup(sum.source, name);
            if (reading == nullptr) {
                continue;
            }
            if (!reading->has_value()) {
                total.reset();
                break;
            }
            const std::uint64_t value = **reading;
            const std::uint64_t so_far = total.value_or(0);
            if (is_saturated(meaning_of(driver, sum.source, name), value).value_or(false) ||
                value > (std::numeric_limits<std::uint64_t>::max() - so_far) / sum.unit) {
                return std::nullopt;
            }
            total = so_far + value * sum.unit;
        }
        if (total) {
            return total;
        }
    }
    return std::nullopt;
}

}  // namespace

TrafficTotals traffic_totals(const Driver& driver, const Lookup& lookup) {
    const auto total = [&](std::string_view TrafficNames::*quantity, std::uint64_t pma_unit) {
        return first_total(driver, sums_for(driver, quantity, pma_unit), lookup);
    };
    return {total(&TrafficNames::received_bytes, driver.pma_data_unit),
            total(&TrafficNames::sent_bytes, driver.pma_data_unit), total(&TrafficNames::received_packets, 1),
            total(&TrafficNames::sent_packets, 1)};
}

std::span<const std::string_view> pma_traffic_counters() {
    static const std::vector<std::string_view> all = [] {
        std::vector<std::string_view> names;
        for (const TrafficNames& set : pma_traffic) {
            names.insert(names.end(),
                         {set.received_bytes, set.sent_bytes, set.received_packets, set.sent_packets});
        }
        return names;
    }();
    return all;
}

bool is_pma_traffic(std::string_view name) {
    return name.find("_data") != std::string_view::npos || name.find("_packets") != std::string_view::npos;
}

}  // namespace rdmafs::drivers
