#include "fs/reports/watcher.hpp"

#include "fs/history/port_changes.hpp"
#include "fs/reports/adapters.hpp"
#include "fs/reports/counters.hpp"
#include "fs/reports/facts.hpp"
#include "fs/reports/health.hpp"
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
    // It may never have been looked at. Its function will tell whether it should be missed.
    if (notice.kind == DeviceNotice::Kind::removed && settings.admits(notice.name) &&
        notice.path.starts_with("/devices/pci")) {
        failure_of([&] {
            engine_.history.samples.named(notice.name)
                .function_directory.assign(parent_path(parent_path(notice.path)).substr(1));
        });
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
    sample_if_due();
}

// The first sample is only what the next is compared with.
void Watcher::sample_if_due() {
    constexpr Duration interval = std::chrono::minutes(1);
    const TimePoint now = engine_.environment.now();
    if (next_sample_ > now || std::exchange(sampling_, true)) {
        return;
    }
    const bool judge = std::exchange(next_sample_, now + interval).has_value();
    engine_.start([this, judge](Request& request) {
        request.attempt([&] { report::sample_errors(request); });
        if (judge) {
            request.attempt([&] { report::verdict(request); });
        }
        sampling_ = false;
    });
}

// Each port has a request of its own, so that none waits for another. While its counter is stuck, its state
// is polled alone.
void Watcher::poll(Request& request, cache::Serial began) {
    std::map<PortId, const Device*> present;
    report::each_port(request, [&](const Device& device, PortNumber port) {
        present[{device.index, port}] = &device;
    });
    std::erase_if(under_way_,
                  [](const auto& port) { return !port.second.whole && !port.second.state_alone; });
    for (const auto& [port, device] : present) {
        Polls& polls = under_way_[port];
        const bool whole = !polls.whole;
        bool& busy = whole ? polls.whole : polls.state_alone;
        if (!std::exchange(busy, true)) {
            const auto step = [this, &busy, whole, device = *device, number = port.number](Request& own) {
                own.attempt([&] { poll_port(own, device, number, whole); });
                busy = false;
            };
            engine_.start(step, {}, began);
        }
    }
}

void Watcher::poll_port(Request& request, const Device& device, PortNumber port, bool with_counter) {
    const bool counts = report::port_roles(request, device).counts(port);
    // The counter first: a fall between the two reads must not pass for a flap.
    std::optional<TimesDown> times;
    if (counts && with_counter) {
        request.attempt([&] { times = report::times_down(request, device, port); });
    }
    const bool fell = report::note_link(request, report::link_status(request, device, port, counts));
    const bool flapped = times && note_times_down(engine_.history, device, port, *times);
    if (counts && (fell || flapped)) {
        start_explaining(device, port);
    }
}

void Watcher::start_explaining(const Device& device, PortNumber port) {
    const auto step = [this, device, port](Request& request) {
        request.attempt([&] {
            explain_fall(engine_.history, report::port_counters(request, device, port, report::error_counter),
                         engine_.environment.now());
        });
    };
    engine_.start(step, {}, engine_.cache.next_serial());
}

}  // namespace rdmafs
