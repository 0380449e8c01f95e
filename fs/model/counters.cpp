#include <cmath>

#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

Reading reading_of(const Count& count) {
    const auto& [name, meaning] = *count.counter;
    return {name,
            meaning.source,
            meaning.error,
            meaning.gauge,
            count.exists,
            count.value,
            count.value ? drivers::is_saturated(meaning, *count.value) : std::nullopt};
}

CounterSet set_of(const DeviceSample& device, std::optional<PortNumber> port, const Got<Counts>& counts,
                  const ByName<CounterPast>& pasts, const Sample& sample, Duration window) {
    CounterSet set{&device.device, port};
    set.complete = counts && !counts->has_pma_failed && !counts->has_driver_failed;
    set.readings.reserve(counts.or_empty().all.size());
    for (const Count& count : counts.or_empty().all) {
        Reading& reading = set.readings.emplace_back(reading_of(count));
        if (const CounterPast& past = found_or_empty(pasts, reading.name);
            reading.error && reading.value && past.compared) {
            reading.last_rise = past.last_rise;
            reading.rise = total_of(past.growth.within(window, sample.time.since_boot));
        }
    }
    if (port && counts && sample.need.has(Part::traffic)) {
        set.traffic = totals_of(*counts);
    }
    return set;
}

}  // namespace

std::vector<CounterSet> counters_of(const DeviceSample& device, const Sample& sample, const Past& past) {
    const DeviceIndex index = device.device.index;
    std::vector<CounterSet> sets;
    sets.push_back(
        set_of(device, std::nullopt, device.counters, past.of(index).counters, sample, past.window));
    for (const PortSample& port : device.ports) {
        sets.front().complete &= port.role.has_value();
        if (port.counts() && port.counters.was_asked()) {
            sets.push_back(set_of(device, port.number, port.counters, past.of(index, port.number).counters,
                                  sample, past.window));
        }
    }
    return sets;
}

std::vector<CounterSet> counters(const Sample& sample, const Past& past) {
    std::vector<CounterSet> sets;
    for (const DeviceSample& device : sample.devices) {
        std::ranges::move(counters_of(device, sample, past), std::back_inserter(sets));
    }
    const auto was_read = [](const CounterSet& set) {
        return (set.port && set.complete) ||
               std::ranges::any_of(set.readings, [](const Reading& each) { return each.value.has_value(); });
    };
    fail_unless(std::ranges::any_of(sets, was_read), sample);
    return sets;
}

// The driver's counters never stand in for a PMA that fails: their totals differ, and would jump.
TrafficTotals totals_of(const Counts& counts) {
    if (counts.has_pma_failed) {
        return {};
    }
    const bool has_pma_traffic = std::ranges::any_of(counts.all, [](const Count& count) {
        return count.exists && drivers::counts_pma_traffic(*count.counter);
    });
    const CounterSource only = has_pma_traffic ? CounterSource::pma : CounterSource::driver;
    return drivers::traffic_totals(drivers::named(counts.driver),
                                   [&](CounterSource source, std::string_view name) {
                                       const Count* count = source == only ? counts.find(name) : nullptr;
                                       return count != nullptr && count->exists ? &count->value : nullptr;
                                   });
}

TrafficRates rates_over(std::span<const TrafficPoint> points) {
    if (points.size() < 2) {
        return {};
    }
    const std::chrono::duration<double> interval = points.back().taken - points.front().taken;
    const auto rate =
        [&](std::optional<std::uint64_t> TrafficTotals::*total) -> std::optional<std::uint64_t> {
        constexpr double largest = 1e19;
        double sum = 0;
        for (std::size_t at = 1; at < points.size(); ++at) {
            const auto from = points[at - 1].totals.*total;
            const auto to = points[at].totals.*total;
            const auto amount = from && to ? drivers::rise({}, *from, *to) : std::nullopt;
            if (!amount) {
                return std::nullopt;
            }
            sum += static_cast<double>(*amount);
        }
        return static_cast<std::uint64_t>(std::min(std::round(sum / interval.count()), largest));
    };
    TrafficRates rates{rate(&TrafficTotals::received_bytes), rate(&TrafficTotals::sent_bytes), std::nullopt,
                       rate(&TrafficTotals::received_packets), rate(&TrafficTotals::sent_packets)};
    if (rates.received_bytes_per_second || rates.sent_bytes_per_second || rates.received_packets_per_second ||
        rates.sent_packets_per_second) {
        rates.interval = interval;
    }
    return rates;
}

std::vector<Traffic> traffic(const Sample& sample, const Past& past) {
    std::vector<Traffic> rows;
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            Traffic& row = rows.emplace_back(Traffic{&device.device, port.number});
            if (port.counters && !port.counters->has_pma_failed) {
                row.totals = totals_of(*port.counters);
                row.rates = rates_over(past.of(device.device.index, port.number).traffic);
            }
        }
        if (device.ports.empty()) {
            rows.push_back({&device.device});
        }
    }
    return rows;
}

}  // namespace rdmafs::model
