#include <fmt/format.h>

#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/history/changes.hpp"
#include "fs/model/health/counter_rules.hpp"
#include "fs/model/rows.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::changes {
namespace {

void add_value(Telling& telling, CounterPast& past, const drivers::KnownCounter& counter, std::uint64_t value,
               TimePoint taken) {
    if (past.value && taken <= past.taken) {
        return;
    }
    if (const auto amount = past.value ? drivers::rise(counter.meaning, *past.value, value) : std::nullopt;
        amount > 0U) {
        const Rise rise{past.taken, taken, amount.value_or(0)};
        past.growth.add(rise, telling.settings.window);
        if (rules::is_judged_hourly(counter.name)) {
            past.hourly.add(rise, std::chrono::hours(1));
        }
        past.last_rise = telling.sample.time.wall;
        past.filled_by = rise;
    }
    if (drivers::is_saturated(counter.meaning, value) != true) {
        past.filled_by.reset();
    }
    past.compared = past.last_rise || (past.value && !telling.sample.is_still);
    telling.set(past.value, value);
    past.taken = taken;
}

// A rate that was read just as the port fell may be made up, so it counts only once the port has been
// seen to stay up. A short fall can pass unseen, so a rate above the best must also be read twice. The
// first is taken on trust, or a link that slowed down just after it would never be noticed.
void confirm_rate(Telling& telling, PortPast& past, std::optional<double> read_next, TimePoint now) {
    if (past.best_rate && past.rate > past.best_rate && past.rate != read_next) {
        return;
    }
    // A port that was cabled anew to a slower switch should not be a finding for ever.
    constexpr Duration best_rate_life = std::chrono::days(7);
    if (past.rate && (past.rate >= past.best_rate || now - past.best_rate_seen > best_rate_life)) {
        telling.set(past.best_rate, past.rate);
        past.best_rate_seen = now;
    }
}

void note_state(Telling& telling, PortPast& past, const std::string& device, const PortSample& port) {
    const LinkState& link = *port.link;
    const auto state = link.attributes.state;
    const TimePoint taken = port.link.taken;
    if (!state || (past.state && taken < past.taken)) {
        return;
    }
    const bool up = is_active(state);
    if (past.state && past.state != state) {
        telling.record(device, port.number, Event::Kind::state,
                       text::name_or_number(*past.state) + "->" + text::name_or_number(*state));
    }
    if (is_active(past.state) && !up && !past.is_restarting) {
        past.falls_seen.add({past.taken, taken, 1}, flap_window);
        past.last_fall = taken;
        past.is_unexplained = true;
    }
    telling.set(past.is_restarting, past.is_restarting && !up);
    past.restarted = past.is_restarting ? Due(past.restarted.value_or(taken)) : Due();
    if (up && is_active(past.state) && taken > past.taken) {
        confirm_rate(telling, past, link.gigabits_per_second, taken);
    }
    if (const auto rate = link.gigabits_per_second) {
        if (past.rate && past.rate != rate) {
            telling.record(device, port.number, Event::Kind::rate,
                           text::decimal(*past.rate) + "->" + text::decimal(*rate));
        }
        telling.set(past.rate, rate);
    }
    const bool waiting = state == PortState::init || state == PortState::armed;
    past.waiting_since = waiting ? Due(past.waiting_since.value_or(taken)) : Due();
    past.is_recovering = !up && (past.is_recovering || !waiting);
    if (up && !past.was_up && past.state) {
        past.has_just_come_up = true;
        past.link_downed = {};
        past.carriers.clear();
    }
    past.was_up |= up;
    telling.set(past.state, state);
    past.physical_state = link.attributes.physical_state;
    past.taken = taken;
}

// Returns the change, as in link_downed:3->5, if it is more than the states have shown.
std::optional<std::string> count_falls(Telling& telling, FallCounter& counter, const PortPast& port,
                                       const char* name, std::optional<std::uint64_t> times, TimePoint taken,
                                       bool is_excused) {
    if (!times || (counter.times && taken <= counter.taken)) {
        return std::nullopt;
    }
    const std::uint64_t before = counter.times.value_or(*times);
    const std::uint64_t falls = is_excused ? 0 : drivers::rise({}, before, *times).value_or(0);
    // Once the port has stayed up, a counter has had its chance to show the fall that was seen.
    const bool was_seen = port.last_fall > counter.last_counted;
    if (falls > 0) {
        counter.falls.add({counter.taken, taken, falls}, flap_window);
    }
    if (falls > 0 || (is_active(port.state) && port.last_fall && counter.taken > *port.last_fall)) {
        counter.last_counted = std::max(taken, port.taken);
    }
    telling.set(counter.times, times);
    counter.taken = taken;
    return falls > (was_seen ? 1U : 0U) ? std::optional(fmt::format("{}:{}->{}", name, before, *times))
                                        : std::nullopt;
}

// Drivers also drop the carrier to change their settings. So the hardware's own count decides where there is
// one, and elsewhere a new MTU excuses a single fall.
std::optional<std::string> note_carrier(Telling& telling, PortPast& port_past, const PortSample& port,
                                        const Carrier& carrier) {
    static const drivers::KnownCounter& crc_errors =
        drivers::counter(drivers::generic_driver(), CounterSource::driver, "rx_crc_errors");
    CarrierPast& past = port_past.carriers[carrier.name];
    const TimePoint taken = port.link.taken;
    const bool is_settling = port_past.is_restarting || !port_past.was_up;
    std::optional<std::string> by_hardware;
    if (const auto asked = port.link_downs.find(carrier.name);
        asked != port.link_downs.end() && asked->second) {
        telling.set(past.has_link_downs, asked->second->has_value());
        by_hardware = count_falls(telling, past.link_downs, port_past, "link_down_events", *asked->second,
                                  asked->second.taken, is_settling);
    }
    if (carrier.crc_errors) {
        add_value(telling, past.crc_errors, crc_errors, *carrier.crc_errors, taken);
    }
    if (taken < past.carrier_downs.taken) {
        return by_hardware;
    }
    const auto mtu = port.link->interface->mtu;
    const bool has_new_mtu =
        past.mtu && past.mtu != mtu && carrier.times_down <= past.carrier_downs.times.value_or(0) + 1;
    telling.set(past.mtu, mtu);
    if (has_new_mtu && port_past.last_fall && taken - *port_past.last_fall < time_to_come_up) {
        port_past.falls_seen.retract();
        port_past.last_fall.reset();
    }
    const auto by_carrier =
        count_falls(telling, past.carrier_downs, port_past, "carrier_down_count", carrier.times_down, taken,
                    is_settling || has_new_mtu || past.has_link_downs);
    return by_hardware ? by_hardware : by_carrier;
}

void note_flaps(Telling& telling, PortPast& past, const std::string& device, const PortSample& port) {
    std::optional<std::string> flap;
    if (const Count* count = port.counters.or_empty().find("link_downed")) {
        flap = count_falls(telling, past.link_downed, past, "link_downed", count->value, count->taken,
                           past.is_restarting);
    }
    if (const auto& interface = port.link.or_empty().interface) {
        telling.set(past.most_members,
                    interface->is_bonded
                        ? std::max<std::uint64_t>(past.most_members, interface->carriers.size())
                        : 0);
        for (const Carrier& carrier : interface->carriers) {
            const auto of_carrier = note_carrier(telling, past, port, carrier);
            flap = flap ? flap : of_carrier;
        }
    }
    if (flap) {
        telling.record(device, port.number, Event::Kind::flap, *flap);
        past.is_unexplained = true;
    }
}

// Records which of the port's error counters have just risen.
void explain_fall(Telling& telling, const PortPast& past, const std::string& device, const PortSample& port) {
    constexpr Duration just_now = std::chrono::minutes(1);
    std::string rises;
    for (const Count& count : port.counters->all) {
        const auto& [name, meaning] = *count.counter;
        if (meaning.error == ErrorKind::teardown || name == "link_downed") {
            continue;
        }
        const Growth& growth = found_or_empty(past.counters, name).growth;
        if (const std::uint64_t amount = total_of(growth.within(just_now, telling.sample.time.since_boot))) {
            rises += fmt::format("{}{}:+{}", rises.empty() ? "" : ",", name, amount);
        }
    }
    if (!rises.empty()) {
        telling.record(device, port.number, Event::Kind::errors, rises);
    }
}

// A rate spans a second or more as soon as a point that old exists, so that a reader who comes just after
// another does not get a figure made of noise.
void note_traffic(std::vector<TrafficPoint>& points, const TrafficPoint& point) {
    if (!points.empty() && point.taken <= points.back().taken) {
        return;
    }
    points.push_back(point);
    const auto spoils_rates = [&] {
        return !model::rates_over(std::span(points).first(points.size() - 1)).interval;
    };
    while (points.size() > 2 &&
           (point.taken - points[1].taken >= std::chrono::seconds(1) || spoils_rates())) {
        points.erase(points.begin());
    }
}

}  // namespace

void of_counters(Telling& telling, ByName<CounterPast>& past, const Counts& counts) {
    for (const Count& count : counts.all) {
        if (count.value && count.counter->meaning.error) {
            add_value(telling, past[count.counter->name], *count.counter, *count.value, count.taken);
        }
    }
}

void of_port(Telling& telling, PortPast& past, const DeviceSample& device, const PortSample& port) {
    const Need& need = telling.sample.need;
    const std::string& name = device.device.name;
    // What it counts while its link is trained is noise.
    for (auto& [counter_name, counter] : past.counters) {
        counter.value = past.is_restarting ? std::nullopt : counter.value;
    }
    of_counters(telling, past.counters, port.counters.or_empty());
    if (port.link && need.has(Part::state)) {
        note_state(telling, past, name, port);
    }
    if (need.has(Part::falls)) {
        note_flaps(telling, past, name, port);
    }
    if (port.counters && need.has(Part::judged_counters | Part::errors)) {
        if (std::exchange(past.is_unexplained, false)) {
            explain_fall(telling, past, name, port);
        }
        if (std::exchange(past.has_just_come_up, false)) {
            for (auto& [counter_name, counter] : past.counters) {
                counter.growth = counter.hourly = {};
                counter.filled_by.reset();
            }
        }
    }
    if (port.counters && !port.counters->has_pma_failed && need.has(Part::traffic) &&
        !telling.sample.is_still) {
        note_traffic(past.traffic, {port.counters.taken, model::totals_of(*port.counters)});
    }
}

}  // namespace rdmafs::changes
