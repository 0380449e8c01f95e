#include "fs/history/history.hpp"

#include "formatters/paths.hpp"
#include "fs/history/changes.hpp"
#include "fs/sample/encoding.hpp"

namespace rdmafs {

// Two copies of the encoded past, so that one half written in a crash is never seen.
struct History::Memory {
    using Copy = std::array<char, std::size_t{32} << 20U>;

    std::array<Copy, 2> copies;  // first, so that each begins a page
    std::array<std::size_t, 2> sizes;
    std::size_t newest;
    std::atomic<bool> has_resumed;
};

History::History(Journal::Sink sink) : journal(std::move(sink)), memory_(map_shared<Memory>()) {}

bool History::take_notices() {
    if (!past_) {
        past_ = saved_past().empty() ? Past() : decode_past(saved_past());
    }
    std::unique_lock lock(mutex_);
    const auto notices = std::exchange(notices_, {});
    past_->not_recording = recording_trouble_;
    lock.unlock();
    for (const auto& [notice, time] : notices) {
        rdmafs::remember(*past_, notice, time);
    }
    return !notices.empty();
}

void History::save() {
    ++changes_;
    const std::string bytes = encode(*past_);
    if (const std::size_t next = 1 - memory_->newest; bytes.size() <= sizeof(Memory::Copy)) {
        memory_->sizes.at(next) = bytes.copy(memory_->copies.at(next).data(), bytes.size());
        std::atomic_signal_fence(std::memory_order_seq_cst);
        memory_->newest = next;
        madvise(&memory_->copies.at(1 - next), sizeof(Memory::Copy), MADV_REMOVE);
    } else {
        journal.log(LogLevel::error, "the past is too large to outlive this process");
    }
    std::set<std::string> functions;
    changes::each_device(*past_, [&](const DevicePast& device) {
        if (!device.role || device.role == Role::pf || device.role == Role::management) {
            functions.insert(device.function_directory);
        }
    });
    const std::lock_guard lock(mutex_);
    functions_ = std::move(functions);
}

News History::remember(const Sample& sample, const Settings& settings,
                       const std::function<void(const Past&)>& then) {
    const std::lock_guard lock(past_mutex_);
    const bool has_heard = take_notices();
    News news = rdmafs::remember(*past_, sample, settings);
    {
        const std::lock_guard hearing(mutex_);
        carrier_times_.backdate(news.events, sample);
    }
    // An event is no later than the sample that showed it, or a span that ends with that sample would miss
    // it.
    for (const Event& event : news.events) {
        journal.record(event, event.time);
    }
    for (const std::string& complaint : news.complaints) {
        journal.log(LogLevel::error, complaint);
    }
    if (has_heard || news.matters) {
        save();
    }
    if (then) {
        then(*past_);
    }
    return news;
}

void History::hear(const DeviceNotice& notice, TimePoint now) {
    const std::lock_guard lock(mutex_);
    notices_.emplace_back(notice, now);
    if (notice.kind == DeviceNotice::Kind::removed && !notice.path.empty()) {
        functions_.emplace(parent_path(parent_path(notice.path.substr(1))));
    }
}

void History::hear(const CarrierNotice& notice, const Moment& now) {
    const std::lock_guard lock(mutex_);
    carrier_times_.hear(notice, now);
}

std::set<std::string> History::functions() const {
    const std::lock_guard lock(mutex_);
    return functions_;
}

void History::catch_up() {
    const std::lock_guard lock(past_mutex_);
    take_notices();
    save();
}

std::string_view History::saved_past() const {
    return {memory_->copies.at(memory_->newest).data(), memory_->sizes.at(memory_->newest)};
}

void History::inherit(std::string_view past, const Settings& settings) {
    past_ = decode_past(past);
    // A device that is now left out has not gone missing.
    std::erase_if(past_->devices, [&](const auto& each) { return !settings.admits(each.second.name); });
    std::erase_if(past_->absent, [&](const DevicePast& each) { return !settings.admits(each.name); });
    memory_->has_resumed = true;
    save();
    past_.reset();
}

void History::change(const Change& change) {
    const std::lock_guard lock(past_mutex_);
    take_notices();
    for (const Event& event : change(*past_)) {
        journal.record(event);
    }
    save();
}

void History::accept(std::string_view lines) {
    change([&](Past& past) { return rdmafs::accept(past, lines, std::chrono::system_clock::now()); });
}

bool History::has_resumed() const {
    return memory_->has_resumed;
}

void History::resume(const Change& restore, std::span<const Event> earlier_events) {
    change([&](Past& past) {
        std::vector<Event> events = restore ? restore(past) : std::vector<Event>();
        for (const Event& event : earlier_events) {
            journal.restore(event);
        }
        return events;
    });
    memory_->has_resumed = true;
}

std::pair<Past, std::uint64_t> History::past() {
    const std::lock_guard lock(past_mutex_);
    if (take_notices()) {
        save();
    }
    return {*past_, changes_};
}

void History::note_recording(const std::optional<std::string>& trouble) {
    const std::lock_guard lock(mutex_);
    recording_trouble_ = trouble;
}

void History::begin_with(std::span<const Event> events, const Moment& now) {
    take_notices();
    for (const Event& event : events) {
        journal.restore(event);
        rdmafs::remember(*past_, event, now);
    }
    save();
    past_.reset();  // or every server would start from this one
}

}  // namespace rdmafs
