#include "fs/collect/engine.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include "fs/collect/machine.hpp"
#include "fs/store/recorder.hpp"

namespace rdmafs {
namespace {

constexpr std::chrono::seconds sweep_interval{1};

// A worker has two netlink sockets open at most, and two files.
std::size_t threads_that_fit() {
    constexpr rlim_t descriptors_each = 4;
    constexpr rlim_t reserved = 32;
    rlimit files{};
    checked(getrlimit(RLIMIT_NOFILE, &files), "reading the limit on open files");
    return (std::max(files.rlim_cur, 2 * reserved) - reserved) / descriptors_each;
}

// Syslog and standard error can both block, so a worker writes to them, in order. What would queue
// beyond the size of the history is only there.
Journal::Sink in_background(cache::Workers& workers, Journal::Sink sink) {
    struct Backlog {
        std::mutex mutex;
        std::deque<std::pair<LogLevel, std::string>> messages;  // the first is being written
    };
    const auto backlog = std::make_shared<Backlog>();
    const auto drain = [backlog, sink = std::move(sink)] {
        std::unique_lock lock(backlog->mutex);
        for (; !backlog->messages.empty(); backlog->messages.pop_front()) {
            const auto message = backlog->messages.front();
            lock.unlock();
            sink(message.first, message.second);
            lock.lock();
        }
        return cache::Workers::Completion();
    };
    return [&workers, backlog, drain](LogLevel level, const std::string& message) {
        const std::lock_guard lock(backlog->mutex);
        if (backlog->messages.empty()) {
            workers.submit(drain);
        }
        if (backlog->messages.size() < Journal::max_events) {
            backlog->messages.emplace_back(level, message);
        }
    };
}

}  // namespace

Engine::Engine(Environment& environment, History& history, const std::vector<int>& withheld)
    : environment(environment),
      history(history),
      workers(threads_that_fit(), withheld, HostAccess::close_this_threads),
      cache({.ttl = settings.ttl,
             .timeout = settings.timeout,
             .now = environment.now,
             .submit = [this](cache::Workers::Task task,
                              cache::Load load) { workers.submit(std::move(task), load); },
             .log = [this](bool is_error,
                           const std::string& message) { this->environment.log(is_error, message); }}),
      blocking_sink_(journal.sink) {
    environment.log = [this](bool is_error, const std::string& message) {
        journal.log(is_error ? LogLevel::error : LogLevel::notice, message);
    };
    if (journal.sink) {
        journal.sink = in_background(workers, journal.sink);
    }
    if (const auto& failure = workers.isolation_failure()) {
        journal.log(LogLevel::error,
                    std::string(failure->what()) +
                        "; if this process dies while a driver is stuck, its readers will hang");
    }
    if (settings.history) {
        recorder = std::make_unique<store::Recorder>(settings, history, this_machine, withheld);
    }
}

Engine::~Engine() {
    workers.stop();
    recorder.reset();
    journal.sink = blocking_sink_;
}

std::shared_ptr<Request> Engine::start(std::function<void(Request&)> step, Caller caller) {
    return Request::start(cache, *this, std::move(step), caller);
}

void Engine::note_activity() {
    next_sweep_ = sooner(next_sweep_, environment.now() + sweep_interval);
}

void Engine::attend(bool fd_is_readable) {
    if (fd_is_readable) {
        workers.run_completions();
        note_activity();
    }
    cache.attend();
    if (!next_sweep_ || *next_sweep_ > environment.now()) {
        return;
    }
    next_sweep_ = cache.sweep();
    environment.files.sweep(environment.now());
    environment.ports.sweep(environment.now());
    environment.port_counters.sweep(environment.now());
    environment.counter_names.sweep(environment.now());
    if (next_sweep_) {
        next_sweep_ = std::max(*next_sweep_, environment.now() + sweep_interval);
    }
    if (after_sweep) {
        after_sweep();
    }
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

}  // namespace rdmafs
