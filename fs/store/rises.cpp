#include "fs/store/rises.hpp"

#include <cmath>

#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"
#include "fs/store/framing.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::store {

// What a counter shows after a reset, it has counted since.
void Rises::Sum::add(const drivers::Meaning& meaning, std::optional<std::uint64_t> now, std::size_t frame,
                     bool is_of_same_boot) {
    if (!now) {
        return;
    }
    const auto amount = value ? drivers::rise(meaning, *value, *now) : std::nullopt;
    const bool has_started_again = value && (!amount || (!is_of_same_boot && *now < *value));
    rise += std::min(has_started_again ? *now : amount.value_or(0), UINT64_MAX - rise);
    is_exact &= (amount || frame == 1) && is_of_same_boot && drivers::is_saturated(meaning, *now) != true;
    value = now;
    frames = frame;
}

Rises::Key Rises::key_of(const DeviceSample& device, std::optional<PortNumber> port) {
    const auto guid = model::node_guid_of(device);
    const auto& address = device.identity.or_empty().pci_address;
    return {guid, address && device.role == Role::pf ? *address : device.device.name, port};
}

void Rises::add(const Frame& frame, bool is_of_same_boot) {
    ++frames_;
    for (const DeviceSample& device : frame.sample.devices) {
        for (const CounterSet& set : counters_in(frame, device)) {
            add(device, set, is_of_same_boot);
        }
    }
}

void Rises::add(const DeviceSample& device, const CounterSet& set, bool is_of_same_boot) {
    const auto [found, is_new] = places_.try_emplace(key_of(device, set.port));
    Place& place = found->second;
    order_.insert(order_.end(), is_new ? 1 : 0, &place);
    place.device = device.device;
    place.port = set.port;
    place.complete = set.complete;
    place.frames = frames_;
    for (const PortSample& port : device.ports) {
        place.last_taken = port.number == set.port ? port.counters.taken : place.last_taken;
    }
    place.first_taken = is_new ? place.last_taken : place.first_taken;
    const TrafficTotals& totals = set.traffic;
    for (std::size_t at = 0; const auto total : {totals.received_bytes, totals.sent_bytes,
                                                 totals.received_packets, totals.sent_packets}) {
        place.traffic.at(at++).add({}, total, frames_, is_of_same_boot);
    }
    const drivers::Driver& driver = model::driver_of(device);
    for (const Reading& reading : set.readings) {
        if (!reading.error && reading.name != "port_xmit_wait") {
            continue;
        }
        const drivers::KnownCounter& counter = drivers::counter(driver, reading.source, reading.name);
        if (!reading.error) {
            place.waits.add(counter.meaning, reading.value, frames_, is_of_same_boot);
            continue;
        }
        auto& [kept, sum] = place.errors[counter.name];
        sum.add(counter.meaning, reading.value, frames_, is_of_same_boot);
        const auto last_rise = reading.last_rise ? reading.last_rise : kept.last_rise;
        kept = reading;
        kept.name = counter.name;
        kept.last_rise = last_rise;
    }
}

std::vector<CounterSet> Rises::errors(bool is_whole, const std::set<std::string>& blurred) const {
    std::vector<CounterSet> sets;
    for (const Place* place : order_) {
        CounterSet& set = sets.emplace_back(CounterSet{&place->device, place->port});
        set.complete = place->complete && (!place->port || (is_whole && place->frames == frames_));
        for (const auto& [name, known] : place->errors) {
            const auto& [kept, sum] = known;
            Reading& reading = set.readings.emplace_back(kept);
            reading.is_exact =
                is_whole && sum.is_exact && sum.frames == frames_ && !blurred.contains(std::string(name));
            reading.rise = reading.is_exact || sum.rise > 0 ? std::optional(sum.rise) : std::nullopt;
            set.complete &= !kept.exists || reading.is_exact || kept.value != 0U || sum.rise > 0;
        }
        sort_by(set.readings, &Reading::source);
    }
    return sets;
}

std::optional<std::uint64_t> Rises::rate(const Place& place, const Sum& sum) const {
    constexpr double largest = 1e19;
    const std::chrono::duration<double> interval = place.last_taken - place.first_taken;
    if (!sum.is_exact || sum.frames != frames_ || interval.count() <= 0) {
        return std::nullopt;
    }
    return static_cast<std::uint64_t>(
        std::min(std::round(static_cast<double>(sum.rise) / interval.count()), largest));
}

TrafficRates Rises::rates(const DeviceSample& device, PortNumber port) const {
    const Place& place = found_or_empty(places_, key_of(device, port));
    const auto& [received, sent, received_packets, sent_packets] = place.traffic;
    TrafficRates rates{rate(place, received), rate(place, sent), std::nullopt, rate(place, received_packets),
                       rate(place, sent_packets)};
    if (std::ranges::any_of(place.traffic, [&](const Sum& sum) { return rate(place, sum).has_value(); })) {
        rates.interval = place.last_taken - place.first_taken;
    }
    return rates;
}

// The errors of a job's own ending are left out.
TimelinePoint Rises::point(const DeviceSample& device, const PortSample& port) const {
    TimelinePoint point{.device = device.device.name,
                        .port = port.number,
                        .state = port.link.or_empty().attributes.state,
                        .rates = rates(device, port.number)};
    if (frames_ < 2) {
        return point;
    }
    const Place& place = found_or_empty(places_, key_of(device, port.number));
    point.waits_per_second = rate(place, place.waits);
    bool is_exact = place.complete;
    for (const auto& [name, known] : place.errors) {
        if (const auto& [reading, sum] = known; reading.exists && reading.error != ErrorKind::teardown) {
            model::add_to(point.errors, sum.rise);
            is_exact &= sum.frames == frames_ && (sum.is_exact || reading.saturated == true);
        }
    }
    point.errors = is_exact || point.errors > 0U ? point.errors : std::nullopt;
    return point;
}

}  // namespace rdmafs::store
