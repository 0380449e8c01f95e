#include "fs/store/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <future>

#include "formatters/escape.hpp"
#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/sample/encoding.hpp"

namespace rdmafs::store {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t store_threads = 8;
constexpr Duration between_syncs = 25s;
constexpr Duration between_keepings = 10min;  // of a past that has not changed
constexpr Duration latest_resumption = 1min;  // after that, this mount knows better
constexpr Duration between_attempts = 5s;
constexpr Duration stall = 5s;
constexpr std::size_t most_waiting = 32;

Moment present_moment() {
    return Moment::now(&std::chrono::steady_clock::now);
}

// The rest of `keep_size` is for the write-ahead log and its index.
std::uint64_t file_limit(const Settings& settings) {
    return settings.keep_size - std::min(settings.keep_size / 2, std::uint64_t{2} << 20U);
}

Writer::BlockLimits block_limits(const Settings& settings) {
    const Writer::BlockLimits most;
    return {std::min<std::size_t>(most.bytes, settings.keep_size / 32),
            std::min(most.length, settings.keep / 8)};
}

// SQLite gives its other files the mode of this one.
UniqueFd open_privately(const std::string& path) {
    UniqueFd file(
        checked(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600), path));
    struct stat status {};
    checked(fstat(file.get(), &status), path);
    if (status.st_uid != geteuid() || !S_ISREG(status.st_mode)) {
        throw Error(EPERM, path + " is not a file of this user's");
    }
    checked(fchmod(file.get(), 0600), path);
    return file;
}

}  // namespace

Recorder::Recorder(const Settings& settings, History& history, std::function<Machine()> machine,
                   const std::vector<int>& withheld)
    : settings_(settings),
      history_(history),
      find_machine_(std::move(machine)),
      workers_(store_threads, withheld) {
    const auto wake_up = [this] {
        const std::lock_guard lock(mutex_);
        wake();
    };
    history.journal.tell_of_events(wake_up);
    wake_up();
}

Recorder::~Recorder() {
    finish();
    history_.journal.tell_of_events({});
    workers_.stop();
}

const std::string& Recorder::path() {
    std::call_once(has_machine_, [this] {
        machine_ = find_machine_();
        // What a mount knows of some of the devices must not replace what is known of all.
        const bool is_of_some = !settings_.cgroup && settings_.hides_devices();
        path_ = join_path(settings_.history.value_or(""),
                          text::file_name(machine_.identity) + (is_of_some ? "-some.db" : ".db"));
    });
    return path_;
}

// The caller holds the mutex.
void Recorder::wake() {
    ++wakes_;
    if (!draining_since_) {
        draining_since_ = std::chrono::steady_clock::now();
        workers_.submit([this] {
            drain();
            return cache::Workers::Completion();
        });
    }
}

void Recorder::take_cables(const Sample& sample) {
    const std::lock_guard lock(mutex_);
    framer_.take_cables(sample);
}

void Recorder::record(const Sample& sample, const Sample& running, const Past& past) {
    std::unique_lock lock(mutex_);
    if (is_finishing_ || sample.began < last_began_) {
        return;
    }
    last_began_ = sample.began;
    awaits_past_ = false;
    if (shots_.size() >= most_waiting) {
        shots_.pop_front();
    }
    shots_.push_back(framer_.shoot(sample, running, past, settings_.watch.value_or(Duration())));
    wake();
    if (std::chrono::steady_clock::now() - *draining_since_ > stall) {
        lock.unlock();
        report("stalled", "the disk does not answer");
    }
}

void Recorder::await(std::unique_lock<std::mutex>& lock, Duration patience,
                     const std::function<bool()>& has_come) {
    wait_in_steps(patience, [&](Duration step) { return drained_.wait_for(lock, step, has_come); });
}

void Recorder::await_past() {
    std::unique_lock lock(mutex_);
    await(lock, longest_wait_for_past, [this] { return !awaits_past_; });
    awaits_past_ = false;
}

void Recorder::finish() {
    std::unique_lock lock(mutex_);
    if (!std::exchange(is_finishing_, true)) {
        wake();
        await(lock, 3s, [this] { return !draining_since_; });
    }
}

void Recorder::drain() {
    std::unique_lock lock(mutex_);
    while (wakes_served_ < wakes_) {
        const std::uint64_t wakes = wakes_;
        const std::deque<Shot> shots = std::exchange(shots_, {});
        const bool is_last = is_finishing_;
        draining_since_ = std::chrono::steady_clock::now();
        lock.unlock();
        try {
            write(shots, is_last);
        } catch (const Error& error) {
            recover_from(error);
        } catch (const std::bad_alloc&) {
            recover_from(Error::system(ENOMEM, "writing a sample"));
        }
        if (is_last) {
            writer_.reset();
            database_.reset();
            lock_.reset();
            next_attempt_ = TimePoint::max();
        }
        lock.lock();
        awaits_past_ = false;
        wakes_served_ = wakes;
        drained_.notify_all();
    }
    draining_since_.reset();
    drained_.notify_all();
}

void Recorder::write(const std::deque<Shot>& shots, bool is_last) {
    std::ranges::copy(history_.journal.take_unstored(), std::back_inserter(events_));
    events_.erase(events_.begin(),
                  events_.end() - std::min(std::ssize(events_), std::ptrdiff_t{Journal::max_events}));
    if (!writer_ && (std::chrono::steady_clock::now() < next_attempt_ || !begin_writing())) {
        return;
    }
    database_->check_in_place();
    const Moment now = present_moment();
    const bool syncs = is_last || !events_.empty() || now.since_boot >= next_sync_;
    for (const Shot& shot : shots) {
        make_room();
        database_->transact([&] { writer_->add(shot); });
    }
    if (syncs) {
        make_room();
        const auto [past, changes] = history_.past();
        const auto sync = [&, &past = past, changes = changes] {
            for (const Event& event : events_) {
                writer_->add(event, now);
            }
            if (std::exchange(past_kept_, changes) != changes || is_last || now.since_boot >= next_keeping_) {
                writer_->keep(past, now);
                next_keeping_ = now.since_boot + between_keepings;
            }
            is_last ? writer_->finish() : writer_->save_jobs();
        };
        database_->transact(sync, Database::Commit::to_disk);
        // The sample that shows an event comes after it, and is the one that is wanted after a crash.
        next_sync_ = now.since_boot + (events_.empty() ? between_syncs : Duration());
        events_.clear();
    }
    report(now.since_boot < shows_damage_until_.load() ? std::optional("damaged") : std::nullopt, "");
}

// A mount that only reads the store starts from its past, too.
void Recorder::resume() {
    const bool is_too_late = !awaits_past_ && std::chrono::steady_clock::now() - started_ > latest_resumption;
    if (history_.has_resumed() || is_too_late) {
        return;
    }
    Database database(path(), Database::Access::read);
    database.transact([&] {
        std::vector<Event> events;
        for (const Record& record :
             database.find(Kind::event, first_tick, last_tick, Journal::max_events, Records::End::newest)) {
            if (auto event = unpack<Event>(record.data); !event.device || settings_.admits(*event.device)) {
                events.push_back(std::move(event));
            }
        }
        const auto kept = database.at_or_before(Kind::memory);
        const auto boot = database.at_or_before(Kind::boot);
        const auto change = [&](Past& past) {
            const auto memory = unpack<Memory>(kept->data);
            past = decode_past(memory.past);
            return rdmafs::resume(
                past, {memory.boot, memory.kernel, memory.time, unpack<Boot>(boot->data).ended_in_order},
                machine_, present_moment(), settings_);
        };
        history_.resume(kept && boot ? History::Change(change) : nullptr, events);
    });
}

// The last mount may just have been unmounted, and still be writing.
void Recorder::take_lock() {
    if (mkdir(settings_.history->c_str(), 0700) != 0 && errno != EEXIST) {
        throw Error::system(errno, *settings_.history);
    }
    UniqueFd file = open_privately(path() + ".lock");
    for (int tries = accepted_at_standby_ ? 1 : 30; flock(file.get(), LOCK_EX | LOCK_NB) != 0;) {
        if (errno != EWOULDBLOCK) {
            throw Error::system(errno, "locking " + path());
        }
        if (--tries == 0) {
            return;
        }
        std::this_thread::sleep_for(10ms);
    }
    lock_ = std::move(file);
}

// What the mount that has gone accepted and dropped meanwhile holds, and so does what this one did.
void Recorder::adopt_acceptances(const std::vector<Acceptance>& at_first) {
    const auto kept = database_->at_or_before(Kind::memory);
    const Past its_past = kept ? decode_past(unpack<Memory>(kept->data).past) : Past();
    const auto has = [](const std::vector<Acceptance>& all, const Acceptance& one) {
        return std::ranges::any_of(all, [&](const Acceptance& each) {
            return each.selector == one.selector && each.found == one.found;
        });
    };
    history_.change([&](Past& past) {
        std::erase_if(past.acceptances, [&](const Acceptance& each) {
            return !each.is_from_file && has(at_first, each) && !has(its_past.acceptances, each);
        });
        for (const Acceptance& each : its_past.acceptances) {
            if (!each.is_from_file && !has(at_first, each) && !has(past.acceptances, each)) {
                past.acceptances.push_back(each);
            }
        }
        return std::vector<Event>();
    });
}

// False while another mount writes the store.
bool Recorder::begin_writing() {
    std::optional<Error> failure;
    try {
        if (!settings_.cgroup && !settings_.is_brief && !lock_) {
            take_lock();
        }
    } catch (const Error& error) {
        failure = error;
    }
    try {
        resume();
    } catch (const Error& error) {
        if (error.code() == ENOENT || error.code() == EBADMSG) {
            history_.resume(nullptr, {});
        }
        failure = failure || error.code() == ENOENT ? failure : error;
    }
    if (!lock_ && !failure && !accepted_at_standby_) {
        accepted_at_standby_ = history_.past().first.acceptances;
    }
    {
        const std::lock_guard lock(mutex_);
        awaits_past_ = false;
        drained_.notify_all();
    }
    if (failure) {
        throw Error(*failure);
    }
    if (!lock_) {
        events_.clear();
        report(std::nullopt, "");
        return false;
    }
    // Closing a file drops SQLite's locks on it, so one that may be being read is not opened.
    if (struct stat status{}; lstat(path().c_str(), &status) != 0 || status.st_mode != (S_IFREG | 0600) ||
                              status.st_uid != geteuid()) {
        open_privately(path());
    }
    database_.emplace(path(), Database::Access::write);
    database_->check_for_damage();
    if (const auto at_first = std::exchange(accepted_at_standby_, {})) {
        adopt_acceptances(*at_first);
    }
    database_->transact(
        [&] { writer_.emplace(*database_, machine_, present_moment(), block_limits(settings_)); });
    make_room();
    database_->limit_to(file_limit(settings_));
    std::ranges::copy(history_.journal.take_unstored(), std::back_inserter(events_));
    past_kept_ = UINT64_MAX;
    return true;
}

// Folding needs room for a block beside its steps.
void Recorder::make_room() {
    const std::uint64_t most = file_limit(settings_) - 4 * block_limits(settings_).bytes;
    database_->transact([&] { writer_->forget_older_than(settings_.keep); });
    for (bool goes_on = true; goes_on && database_->bytes_in_use() > most;) {
        database_->transact([&] { goes_on = writer_->forget_oldest(); });
    }
}

void Recorder::recover_from(const Error& error) {
    writer_.reset();
    database_.reset();
    const Moment now = present_moment();
    next_attempt_ = now.since_boot + between_attempts;
    if (error.code() != EBADMSG || !lock_) {
        lock_.reset();
        report(error.code() == ENOTSUP ? "newer_format" : text::errno_name(error.code()), error.what());
        return;
    }
    const std::string aside = fmt::format("{}.damaged-{}", path(), text::utc_time(now.wall));
    for (const char* ending : {"-wal", "-shm", ""}) {
        static_cast<void>(std::rename((path() + ending).c_str(), (aside + ending).c_str()));
    }
    report("damaged", fmt::format("{}; it is set aside as {}, and a new one is begun", error.what(), aside));
    if (shows_damage_until_.exchange(now.since_boot + settings_.window) < now.since_boot) {
        next_attempt_ = now.since_boot;
    }
}

void Recorder::report(const std::optional<std::string>& trouble, const std::string& cause) {
    std::unique_lock lock(mutex_);
    if (std::exchange(trouble_, trouble) == trouble) {
        return;
    }
    history_.note_recording(trouble);
    lock.unlock();
    if (!cause.empty()) {
        history_.journal.log(LogLevel::error, "the history is not being recorded: " + cause);
    }
}

void Recorder::read(const std::function<void(const Records&)>& reader) {
    // So that the sample which has just been taken is there.
    std::unique_lock lock(mutex_);
    await(lock, 1s, [this, wakes = wakes_] { return wakes_served_ >= wakes; });
    lock.unlock();
    const auto task = std::make_shared<std::packaged_task<void()>>([&] {
        Database database(path(), Database::Access::read);
        database.transact([&] { reader(database); });
    });
    std::future<void> done = task->get_future();
    workers_.submit([task] {
        (*task)();
        return cache::Workers::Completion();
    });
    try {
        done.get();
    } catch (const Error& error) {
        // One record that fails its checksum is no reason to set all the others aside.
        if (error.code() == EBADMSG) {
            shows_damage_until_ = std::chrono::steady_clock::now() + settings_.window;
            report("damaged", "");
        }
        throw;
    }
}

}  // namespace rdmafs::store
