#include "fs/collect/watcher.hpp"

#include "fs/store/recorder.hpp"

namespace rdmafs {
namespace {

using namespace std::chrono_literals;

constexpr Part for_poll = Part::state | Part::rate | Part::carriers | Part::falls;

bool tells_of_fall(const Event& event) {
    return event.kind == Event::Kind::flap ||
           (event.kind == Event::Kind::state && event.detail->starts_with("ACTIVE"));
}

std::size_t physical_ports_down(const Sample& sample) {
    std::size_t down = 0;
    for (const DeviceSample& device : sample.devices) {
        down += static_cast<std::size_t>(std::ranges::count_if(device.ports, [](const PortSample& port) {
            return port.role == Role::pf && port.link && !is_active(port.link->attributes.state);
        }));
    }
    return down;
}

}  // namespace

Watcher::Watcher(Engine& engine) : engine_(engine) {
    if (engine.settings.watch && !engine.host.recording) {
        next_poll_ = engine.environment.now();
    }
}

std::shared_ptr<Request> Watcher::request() const {
    return Request::create(engine_.cache, engine_, {.is_watcher = true}, engine_.cache.next_serial());
}

// What runs on a worker must not use the watcher, which ends before the workers do.
void Watcher::sample(const Need& need, Done done, Keep keep) {
    const auto finish = [this, done = std::move(done)](const Sample& taken, const News& news) {
        --under_way_;
        if (done) {
            done(taken);
        }
        react(taken, news);
    };
    ++under_way_;
    gather(*request(), need,
           [&engine = engine_, finish, keep = std::move(keep)](const std::shared_ptr<const Sample>& taken) {
               engine.workers.submit([&engine, finish, keep, taken] {
                   const auto then = [&](const Past& past) { keep ? keep(*taken, past) : void(); };
                   return [finish, taken, news = engine.history.remember(*taken, engine.settings, then)] {
                       finish(*taken, news);
                   };
               });
           });
}

void Watcher::react(const Sample& sample, const News& news) {
    const bool has_fallen = std::ranges::any_of(news.events, tells_of_fall);
    until_errors_ = has_fallen ? 0 : until_errors_;
    has_new_ports_ |= std::ranges::count(news.events, Event::Kind::state, &Event::kind) > 0;
    // Not by the events, since a reader may have been the one to notice.
    if (sample.need.has(Part::soundness)) {
        const std::size_t down = physical_ports_down(sample);
        has_link_changed_ |= std::exchange(ports_down_, down).value_or(down) != down;
    }
    // The counters that rose with a fall are read at once, and the finding need not wait either.
    if (has_fallen && !sample.need.has(Part::soundness)) {
        this->sample({for_verdict | Part::errors});
    }
}

// The jobs are a sample of their own, because a busy job can make their tables fail on a healthy device.
void Watcher::record(Done done) {
    ++under_way_;
    gather(*request(), {for_running_jobs},
           [this, done = std::move(done)](const std::shared_ptr<const Sample>& running) {
               --under_way_;
               sample({parts_to_record()}, done,
                      [recorder = engine_.recorder.get(), running](const Sample& taken, const Past& past) {
                          recorder->record(taken, *running, past);
                      });
           });
}

// Whoever changes something and reads at once must not be given these answers.
void Watcher::look(const std::function<void()>& done) {
    if (engine_.settings.is_brief || engine_.host.recording) {
        done();
        return;
    }
    const auto finish = [this, done](const Sample&) {
        engine_.cache.invalidate_all();
        done();
    };
    const cache::Workers::Completion begin = [this, finish] {
        const auto& watch = engine_.settings.watch;
        next_poll_ = watch ? Due(engine_.environment.now() + *watch) : Due();
        sample({for_verdict},
               [this, finish](const Sample& taken) { engine_.recorder ? record(finish) : finish(taken); });
    };
    if (!engine_.recorder) {
        begin();
        return;
    }
    next_poll_.reset();
    engine_.workers.submit([recorder = engine_.recorder.get(), begin] {
        recorder->await_past();
        return cache::Workers::Completion(begin);
    });
}

Duration Watcher::longest_look() const {
    return 1s + (engine_.recorder ? store::Recorder::longest_wait_for_past : Duration());
}

void Watcher::finish() const {
    if (engine_.recorder) {
        engine_.recorder->finish();
    }
}

void Watcher::notice(const DeviceNotice& notice) {
    const Settings& settings = engine_.settings;
    if (notice.name.empty() || settings.admits(notice.name)) {
        engine_.history.hear(notice, engine_.environment.now());
        engine_.workers.submit([&history = engine_.history] {
            history.catch_up();
            return cache::Workers::Completion();
        });
    }
    Event event{.device = notice.name};
    switch (notice.kind) {
        case DeviceNotice::Kind::added: event.kind = Event::Kind::added; break;
        case DeviceNotice::Kind::removed: event.kind = Event::Kind::removed; break;
        case DeviceNotice::Kind::renamed:
            event.kind = Event::Kind::renamed;
            event.detail = notice.old_name + "->" + notice.name;
            break;
        case DeviceNotice::Kind::lost: event.device.reset(); break;
        default: return;
    }
    engine_.cache.note_new_subjects();
    until_the_rest_ = 0;
    has_new_ports_ = true;
    if (!event.device || settings.admits(notice.name) || (event.detail && settings.admits(notice.old_name))) {
        engine_.journal.record(event);
    }
}

// A short interval brings more polls of the links, but no more verdicts. The errors that no rule judges are
// read less often still.
Part Watcher::parts_to_poll(TimePoint now) {
    Part parts = for_poll;
    for (const auto& [due, interval, more] : {std::tuple(&next_verdict_, 9s, for_verdict),
                                              std::tuple(&next_errors_, 59s, for_verdict | Part::errors)}) {
        if (*due <= now) {
            *due = now + interval;
            parts = parts | more;
        }
    }
    return parts;
}

// So that a port costs its driver at most 96 queries in six samples. Files cost no driver anything.
Part Watcher::parts_to_record() {
    const auto is_due = [this](unsigned& until, unsigned every) {
        const bool has_come = until == 0 || !engine_.host.rdma;
        until = (has_come ? every : until) - 1;
        return has_come;
    };
    Part parts = for_each_frame | (is_due(until_errors_, 12) ? Part::errors : Part::none);
    if (is_due(until_the_rest_, 30)) {
        until_partitions_ = std::exchange(has_new_ports_, false) ? 0 : until_partitions_;
        parts = parts | for_some_frames | (is_due(until_partitions_, 12) ? Part::partitions : Part::none);
    }
    return parts;
}

void Watcher::poll_if_due() {
    const TimePoint now = engine_.environment.now();
    if (!next_poll_ || next_poll_ > now) {
        return;
    }
    next_poll_ = now + *engine_.settings.watch;
    if (std::exchange(is_polling_, true)) {
        poll_each_device();
        return;
    }
    const auto done = [this](const Sample&) { is_polling_ = false; };
    engine_.recorder ? record(done) : sample({parts_to_poll(now)}, done);
    read_cables_if_due(now);
}

// By themselves, so that a card that is slow to tell of its cable holds up no verdict. A link tells why it is
// down only while it is, so there is room for a reading when one falls, and for another when it is back.
void Watcher::read_cables_if_due(TimePoint now) {
    const bool is_extra = std::exchange(has_link_changed_, false) && extra_readings_paid_ <= now + 1h;
    if (!is_extra && next_cables_ > now) {
        return;
    }
    extra_readings_paid_ = is_extra ? std::max(extra_readings_paid_, now) + 1h : extra_readings_paid_;
    next_cables_ = now + 539s;
    sample({for_cables | (is_extra ? Part::physical_afresh : Part::none)}, {},
           [recorder = engine_.recorder.get()](const Sample& taken, const Past&) {
               recorder != nullptr ? recorder->take_cables(taken) : void();
           });
}

// While one device holds up the sample of all, none of the others waits for it, nor its own state for its
// counters.
void Watcher::poll_each_device() {
    sample({}, [this](const Sample& listed) {
        for (const DeviceSample& device : listed.devices) {
            if (const DeviceIndex index = device.device.index; polled_alone_.insert(index).second) {
                sample({Part::state | Part::rate | Part::carriers, index},
                       [this, index](const Sample&) { polled_alone_.erase(index); });
            }
        }
    });
}

}  // namespace rdmafs
