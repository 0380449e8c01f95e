#include "fs/history/journal.hpp"

#include <fmt/format.h>

#include <utility>

#include "formatters/escape.hpp"
#include "formatters/numbers.hpp"
#include "formatters/reports.hpp"
#include "netlink/posix/clock.hpp"

namespace rdmafs {
namespace {

struct LogRecord {
    WallTime time;
    std::uint64_t times = 0;
    FixedText<496> message{};
};

struct EventRecord {
    WallTime time;
    std::optional<PortNumber> port;
    Event::Kind kind{};
    FixedText<64> device{};
    FixedText<256> detail{};
    bool is_restored = false;

    [[nodiscard]] Event event() const {
        return {time, device.unless_empty(), port, kind, detail.unless_empty()};
    }
};

std::string with_count(const LogRecord& record) {
    return record.times == 1 ? std::string(record.message.view())
                             : fmt::format("{} ({} times)", record.message.view(), record.times);
}

}  // namespace

struct Journal::Memory {
    std::uint64_t restarts = 0;
    std::uint64_t events_taken = 0;
    Ring<LogRecord, max_log_lines> log{};
    Ring<EventRecord, max_events> events{};
};

Journal::Journal(Sink sink) : sink(std::move(sink)), memory_(map_shared<Memory>()) {}

void Journal::log(LogLevel level, std::string_view message) {
    const std::lock_guard lock(mutex_);
    LogRecord record{.time = std::chrono::system_clock::now(), .times = 1};
    record.message.assign(text::printable(message));
    if (LogRecord* last = memory_->log.newest();
        last != nullptr && last->message.view() == record.message.view()) {
        record.times += last->times;
        *last = record;
    } else {
        memory_->log.push(record);
    }
    // A sink cannot rewrite its last line, so it hears of the 2nd, 4th, 8th... repeat.
    if (sink && std::has_single_bit(record.times)) {
        sink(level, with_count(record));
    }
}

std::string Journal::log_text() const {
    const std::lock_guard lock(mutex_);
    std::string out;
    memory_->log.each([&](const LogRecord& record) {
        out += fmt::format("{} {}\n", text::utc_time(record.time), with_count(record));
    });
    return out;
}

void Journal::record(Event event, std::optional<WallTime> earlier) {
    const std::lock_guard lock(mutex_);
    event.time = std::chrono::system_clock::now();
    if (const EventRecord* last = memory_->events.newest(); earlier) {
        event.time = std::min(event.time, last != nullptr ? std::max(*earlier, last->time) : *earlier);
    }
    append(event, false);
    if (listener_) {
        listener_();
    }
    if (sink) {
        sink(LogLevel::notice, "event: " + text::event_fields(event));
    }
}

void Journal::restore(const Event& event) {
    const std::lock_guard lock(mutex_);
    append(event, true);
}

void Journal::append(const Event& event, bool is_restored) {
    event_log.append(text::utc_time(event.time) + ' ' + text::event_fields(event) + '\n');
    EventRecord record{
        .time = event.time, .port = event.port, .kind = event.kind, .is_restored = is_restored};
    record.device.assign(event.device.value_or(""));
    record.detail.assign(event.detail.value_or(""));
    memory_->events.push(record);
}

std::vector<Event> Journal::events() const {
    const std::lock_guard lock(mutex_);
    std::vector<Event> events;
    memory_->events.each([&](const EventRecord& record) { events.push_back(record.event()); });
    return events;
}

std::vector<Event> Journal::take_unstored() {
    const std::lock_guard lock(mutex_);
    std::vector<Event> events;
    const auto add = [&](const EventRecord& record) {
        if (!record.is_restored) {
            events.push_back(record.event());
        }
    };
    memory_->events.each(add, std::exchange(memory_->events_taken, memory_->events.pushed));
    return events;
}

void Journal::tell_of_events(std::function<void()> listener) {
    const std::lock_guard lock(mutex_);
    listener_ = std::move(listener);
}

std::uint64_t Journal::events_recorded() const {
    const std::lock_guard lock(mutex_);
    return memory_->events.pushed;
}

Journal::Contents Journal::contents() const {
    const EventLog::Generation newest = event_log.newest();
    Contents all{restarts(),
                 {},
                 events(),
                 newest,
                 event_log.text(newest),
                 raw(newest) > 0 ? event_log.text(EventLog::Generation{raw(newest) - 1}) : ""};
    const std::lock_guard lock(mutex_);
    memory_->log.each([&](const LogRecord& record) {
        all.log.push_back({record.time, record.times, std::string(record.message.view())});
    });
    return all;
}

void Journal::inherit(const Contents& contents) {
    const std::lock_guard lock(mutex_);
    memory_->restarts = contents.restarts;
    for (const Contents::Line& line : contents.log) {
        LogRecord record{line.time, line.times};
        record.message.assign(line.message);
        memory_->log.push(record);
    }
    for (const Event& event : contents.events) {
        append(event, true);
    }
    event_log.inherit(contents.generation, contents.event_log, contents.rotated_event_log);
}

void Journal::count_restart() {
    ++memory_->restarts;
}

std::uint64_t Journal::restarts() const {
    return memory_->restarts;
}

}  // namespace rdmafs
