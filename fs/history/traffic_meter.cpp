#include "fs/history/traffic_meter.hpp"

#include <algorithm>
#include <cmath>

namespace rdmafs {
namespace {

constexpr std::chrono::seconds shortest_good_interval{1};

}  // namespace

TrafficRates TrafficMeter::measure(PortId port, TimePoint taken, const TrafficTotals& totals) {
    std::deque<Sample>& samples = samples_[port];
    if (samples.empty() || samples.back().taken < taken) {
        samples.push_back({taken, totals});
    }
    const Sample newest = samples.back();
    while (samples.size() > 2 && newest.taken - samples[1].taken >= shortest_good_interval) {
        samples.pop_front();
    }
    if (samples.size() < 2) {
        return {};
    }

    // A counter that went down was reset or has wrapped. Only the samples since then can be compared.
    const auto fell = [](const Sample& before, const Sample& after) {
        return after.totals.received_bytes < before.totals.received_bytes ||
               after.totals.sent_bytes < before.totals.sent_bytes ||
               after.totals.received_packets < before.totals.received_packets ||
               after.totals.sent_packets < before.totals.sent_packets;
    };
    for (std::size_t after = samples.size() - 2; after > 0; --after) {
        if (fell(samples[after - 1], samples[after])) {
            samples.erase(samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(after));
            break;
        }
    }

    const Sample& oldest = samples.front();
    const Sample& previous = samples[samples.size() - 2];
    const std::chrono::duration<double> interval = newest.taken - oldest.taken;
    const auto rate =
        [&](std::optional<std::uint64_t> TrafficTotals::*total) -> std::optional<std::uint64_t> {
        const auto from = oldest.totals.*total;
        const auto to = newest.totals.*total;
        if (!from || !to || to < previous.totals.*total) {
            return std::nullopt;
        }
        constexpr double largest = 1e19;
        return static_cast<std::uint64_t>(
            std::min(std::round(static_cast<double>(*to - *from) / interval.count()), largest));
    };
    TrafficRates rates{rate(&TrafficTotals::received_bytes), rate(&TrafficTotals::sent_bytes), std::nullopt,
                       rate(&TrafficTotals::received_packets), rate(&TrafficTotals::sent_packets)};
    if (rates.received_bytes_per_second || rates.sent_bytes_per_second || rates.received_packets_per_second ||
        rates.sent_packets_per_second) {
        rates.interval = interval;
    }
    return rates;
}

void TrafficMeter::keep_only(const std::vector<Device>& devices) {
    std::erase_if(samples_, [&](const auto& entry) {
        return std::none_of(devices.begin(), devices.end(),
                            [&](const Device& device) { return device.index == entry.first.device; });
    });
}

}  // namespace rdmafs
