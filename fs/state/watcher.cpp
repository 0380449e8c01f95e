#include "fs/state/watcher.hpp"

#include <fmt/format.h>

#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/state/source/sysfs.hpp"
#include "fs/state/survey/counters.hpp"
#include "fs/state/survey/links.hpp"

namespace rdmafs {
namespace {

std::string rate_text(std::optional<double> gigabits) {
    return gigabits ? text::decimal(*gigabits) : "unknown";
}

}  // namespace

Watcher::Watcher(State& state) : state_(state) {
    if (state.environment.settings.watch) {
        next_poll_ = state.environment.now();
    }
}

void Watcher::notice(const DeviceNotice& notice) {
    state_.cache.invalidate(std::nullopt);
    const Settings& settings = state_.environment.settings;
    Event event{.time = std::chrono::system_clock::now(), .device = notice.name};
    switch (notice.kind) {
        case DeviceNotice::Kind::added: event.kind = Event::Kind::added; break;
        case DeviceNotice::Kind::removed: event.kind = Event::Kind::removed; break;
        case DeviceNotice::Kind::renamed:
            event.kind = Event::Kind::renamed;
            event.detail = notice.old_name + "->" + notice.name;
            break;
        case DeviceNotice::Kind::lost: event.device.reset(); break;
    }
    if (!event.device || settings.admits(notice.name) || (event.detail && settings.admits(notice.old_name))) {
        state_.journal.record(event);
    }
}

void Watcher::poll_if_due() {
    const auto interval = state_.environment.settings.watch;
    if (!interval || next_poll_ > state_.environment.now()) {
        return;
    }
    next_poll_ = state_.environment.now() + *interval;
    if (!polling_ || !polling_->resume) {
        polling_ =
            state_.run([this](View& view) { Tally().attempt([&] { poll(view); }); }, State::Freshness::fresh);
    }
}

void Watcher::poll(View& view) {
    std::vector<Observation> observations;
    view.each(source::devices(view), [&](const Device& device) {
        view.each(source::ports(view, device), [&](PortNumber port) {
            // The counter first: a fall between the two reads must not pass for a flap.
            Tally counter;
            const auto times_down = survey::times_link_went_down(view, device, port, counter);
            Tally status;
            Link link = survey::link_status(view, device, port, status);
            const bool complete = !status.has_failures() && link.state;
            observations.push_back({std::move(link), complete, times_down});
        });
    });
    decltype(ports_) present;
    for (const Observation& seen : observations) {
        const PortId port{seen.link.device->index, seen.link.port};
        present[port] = compare(ports_[port], seen);
    }
    ports_ = std::move(present);
}

Watcher::PortHistory Watcher::compare(PortHistory history, const Observation& seen) {
    const Link& link = seen.link;
    const auto record = [&](Event::Kind kind, std::string detail) {
        state_.journal.record(
            {std::chrono::system_clock::now(), link.device->name, link.port, kind, std::move(detail)});
    };
    if (history.state && link.state && *history.state != *link.state) {
        record(Event::Kind::state,
               text::name_or_number(*history.state) + "->" + text::name_or_number(*link.state));
        history.fall_seen |= history.state == PortState::active;
    }
    if (seen.complete) {
        if (history.state && history.rate != link.gigabits_per_second) {
            record(Event::Kind::rate, rate_text(history.rate) + "->" + rate_text(link.gigabits_per_second));
        }
        history.rate = link.gigabits_per_second;
    }
    if (history.times_down && seen.times_down && *seen.times_down > *history.times_down) {
        if (*seen.times_down - *history.times_down > (std::exchange(history.fall_seen, false) ? 1U : 0U)) {
            record(Event::Kind::flap,
                   fmt::format("link_downed:{}->{}", *history.times_down, *seen.times_down));
        }
    }
    history.fall_seen &= link.state != PortState::active;
    history.state = link.state ? link.state : history.state;
    history.times_down = seen.times_down ? seen.times_down : history.times_down;
    return history;
}

}  // namespace rdmafs
