#include "fs/history/port_changes.hpp"

#include <fmt/format.h>

#include "formatters/names.hpp"
#include "formatters/numbers.hpp"

namespace rdmafs {
namespace {

// A port that was cabled anew to a slower switch should not be a finding for ever.
constexpr Duration best_rate_life = std::chrono::days(7);

void record(History& history, const Device& device, std::optional<PortNumber> port, Event::Kind kind,
            std::string detail) {
    history.record({std::chrono::system_clock::now(), device.name, port, kind, std::move(detail)});
}

// A rate that was read just as the port fell may be made up, so it counts only once the port has been
// seen to stay up.
void confirm_rate(PortPast& past, TimePoint now) {
    if (past.rate && (past.rate >= past.best_rate || now - past.best_rate_seen > best_rate_life)) {
        past.best_rate = past.rate;
        past.best_rate_seen = now;
    }
}

// Returns the change, as in 3->5, if it is more than the states have shown.
std::optional<std::string> count_falls(FallCounter& counter,
                                       const Timed<std::optional<std::uint64_t>>& sample,
                                       std::uint64_t source) {
    if (!sample.value || (counter.times && sample.taken <= counter.taken)) {
        return std::nullopt;
    }
    const std::uint64_t times = *sample.value;
    const std::uint64_t before = counter.source == source ? counter.times.value_or(times) : times;
    bool unseen = false;
    if (times > before) {
        counter.falls.add({counter.taken, sample.taken, times - before}, flap_window);
        unseen = times - before > (std::exchange(counter.fall_seen, false) ? 1U : 0U);
    }
    counter.source = source;
    counter.times = times;
    counter.taken = sample.taken;
    return unseen ? std::optional(fmt::format("{}->{}", before, times)) : std::nullopt;
}

}  // namespace

bool note_state(History& history, const Link& link, TimePoint taken) {
    if (!link.state || !link.port) {
        return false;
    }
    PortPast& past = history.samples.of(*link.device, *link.port);
    if (past.state && taken < past.taken) {
        return false;
    }
    const bool up = is_active(link.state);
    const bool fell = is_active(past.state) && !up;
    if (past.state && past.state != link.state) {
        record(history, *link.device, link.port, Event::Kind::state,
               text::name_or_number(*past.state) + "->" + text::name_or_number(*link.state));
    }
    if (fell) {
        past.falls_seen.add({past.taken, taken, 1}, flap_window);
    }
    if (up && is_active(past.state) && taken > past.taken) {
        confirm_rate(past, taken);
    }
    if (const auto rate = link.gigabits_per_second) {
        if (past.rate && past.rate != rate) {
            record(history, *link.device, link.port, Event::Kind::rate,
                   text::decimal(*past.rate) + "->" + text::decimal(*rate));
        }
        past.rate = rate;
    }
    const bool waiting = link.state == PortState::init || link.state == PortState::armed;
    past.waiting_since = waiting ? Due(past.waiting_since.value_or(taken)) : Due();
    past.is_recovering = !up && (past.is_recovering || !waiting);
    for (FallCounter* counter : {&past.link_downed, &past.carrier_downs}) {
        counter->fall_seen = !(up && is_active(past.state)) && (counter->fall_seen || fell);
    }
    if (up && !past.was_up && past.state) {
        past.has_just_come_up = true;
        past.link_downed = past.carrier_downs = {};
    }
    past.was_up |= up;
    past.state = link.state;
    past.physical_state = link.physical_state;
    past.taken = taken;
    return fell;
}

bool note_times_down(History& history, const Device& device, PortNumber port, const TimesDown& times) {
    PortPast& past = history.samples.of(device, port);
    const auto by_port = count_falls(past.link_downed, times.link_downed, key_from(device.index));
    const auto by_carrier =
        count_falls(past.carrier_downs, times.carrier_downs, key_from(device.index, times.netdev));
    if (by_port || by_carrier) {
        record(history, device, port, Event::Kind::flap,
               by_port ? "link_downed:" + *by_port : "carrier_down_count:" + by_carrier.value_or(""));
    }
    return by_port || by_carrier;
}

void explain_fall(History& history, const CounterSet& counters, TimePoint now) {
    constexpr Duration just_now = std::chrono::minutes(1);
    std::string rises;
    for (const Reading& reading : counters.readings) {
        if (!reading.error || reading.error == ErrorKind::teardown || reading.name == "link_downed") {
            continue;
        }
        const Growth& growth = history.samples.of(*counters.device, counters.port, reading.name).growth;
        if (const std::uint64_t amount = total_of(growth.within(just_now, now))) {
            rises += fmt::format("{}{}:+{}", rises.empty() ? "" : ",", reading.name, amount);
        }
    }
    if (!rises.empty()) {
        record(history, *counters.device, counters.port, Event::Kind::errors, rises);
    }
}

void replay(History& history, const Event& event, TimePoint now) {
    history.remember(event);
    if (event.device && event.port && (event.kind == Event::Kind::state || event.kind == Event::Kind::flap)) {
        PortPast& past = history.samples.port_of(history.samples.named(*event.device).serial, *event.port);
        const TimePoint then = now - (std::chrono::system_clock::now() - event.time);
        past.was_up = true;
        past.falls_seen.add({then, then, 1}, flap_window);
    }
}

}  // namespace rdmafs
