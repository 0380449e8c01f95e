#include "fs/reports/watcher.hpp"

#include <fmt/format.h>

#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/reports/adapters.hpp"
#include "fs/reports/counters.hpp"
#include "fs/reports/facts.hpp"
#include "fs/reports/links.hpp"

namespace rdmafs {
Watcher::Watcher(Engine& engine) : engine_(engine) {
    if (engine.settings.watch) {
        next_poll_ = engine.environment.now();
    }
}

void Watcher::notice(const DeviceNotice& notice) {
    engine_.cache.note_new_subjects();
    const Settings& settings = engine_.settings;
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
        engine_.history.record(event);
    }
}

void Watcher::poll_if_due() {
    const auto interval = engine_.settings.watch;
    if (!interval || next_poll_ > engine_.environment.now()) {
        return;
    }
    next_poll_ = engine_.environment.now() + *interval;
    if (!std::exchange(listing_, true)) {
        engine_.start([this, began = engine_.cache.next_serial()](Request& request) {
            request.attempt([&] { poll(request, began); });
            listing_ = false;
        });
    }
}

// Each port has a request of its own, so that none waits for another.
void Watcher::poll(Request& request, cache::Serial began) {
    std::map<PortId, const Device*> present;
    report::each_port(request, [&](const Device& device, PortNumber port) {
        present[{device.index, port}] = &device;
    });
    std::erase_if(
        ports_, [&](const auto& port) { return !present.contains(port.first) && !port.second.being_polled; });
    for (const auto& [port, device] : present) {
        if (!std::exchange(ports_[port].being_polled, true)) {
            engine_.start([this, device = *device,
                           number = port.number](Request& own) { poll_port(own, device, number); },
                          {}, began);
        }
    }
}

void Watcher::poll_port(Request& request, const Device& device, PortNumber port) {
    // The counter first: a fall between the two reads must not pass for a flap.
    Observation seen;
    bool counts = false;
    request.attempt([&] {
        counts = report::port_roles(request, device).counts(port);
        seen.times_down = counts ? report::times_link_went_down(request, device, port) : std::nullopt;
    });
    seen.link = report::link_status(request, device, port, counts);
    PortHistory& history = ports_[{device.index, port}];
    history.being_polled = false;
    compare(history, seen);
}

void Watcher::compare(PortHistory& history, const Observation& seen) {
    const Link& link = seen.link;
    const auto record = [&](Event::Kind kind, std::string detail) {
        engine_.history.record(
            {std::chrono::system_clock::now(), link.device->name, link.port, kind, std::move(detail)});
    };
    if (history.state && link.state && *history.state != *link.state) {
        record(Event::Kind::state,
               text::name_or_number(*history.state) + "->" + text::name_or_number(*link.state));
        history.fall_seen |= history.state == PortState::active;
    }
    if (const auto rate = link.gigabits_per_second) {
        if (history.rate && history.rate != rate) {
            record(Event::Kind::rate, text::decimal(*history.rate) + "->" + text::decimal(*rate));
        }
        history.rate = rate;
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
}

}  // namespace rdmafs
