#include "fs/state/state.hpp"

#include <malloc.h>

#include "fs/state/view.hpp"

namespace rdmafs {
namespace {

constexpr std::chrono::seconds sweep_interval{1};

// Syslog and standard error can both block, so a worker writes to them, in order. What would queue
// beyond the size of daemon/log is only there.
Journal::Sink in_background(Workers& workers, Journal::Sink sink) {
    struct Backlog {
        std::mutex mutex;
        std::deque<std::pair<Severity, std::string>> messages;  // the first is being written
    };
    const auto backlog = std::make_shared<Backlog>();
    const auto drain = [backlog, sink = std::move(sink)](Probe&) {
        std::unique_lock lock(backlog->mutex);
        for (; !backlog->messages.empty(); backlog->messages.pop_front()) {
            const auto message = backlog->messages.front();
            lock.unlock();
            sink(message.first, message.second);
            lock.lock();
        }
        return Workers::Completion();
    };
    return [&workers, backlog, drain](Severity severity, const std::string& message) {
        const std::lock_guard lock(backlog->mutex);
        if (backlog->messages.empty()) {
            workers.submit(drain);
        }
        if (backlog->messages.size() < Journal::max_log_lines) {
            backlog->messages.emplace_back(severity, message);
        }
    };
}

}  // namespace

State::State(Environment& environment, Journal journal, const std::vector<int>& withheld)
    : environment(environment),
      journal(std::move(journal)),
      workers(environment, withheld),
      cache(environment, workers, this->journal) {
    if (this->journal.sink) {
        this->journal.sink = in_background(workers, this->journal.sink);
    }
}

std::shared_ptr<Inquiry> State::run(Step step, Freshness freshness) {
    auto inquiry = std::make_shared<Inquiry>();
    inquiry->began = cache.next_serial();
    inquiry->fresh = freshness == Freshness::fresh || environment.settings.ttl == Duration();
    const auto take_step = [this](const Step& next, const std::shared_ptr<Inquiry>& self) {
        try {
            View view(*this, self);
            next(view);
            self->end();
            return true;
        } catch (const Pending&) {
            return false;
        }
    };
    if (!take_step(step, inquiry)) {
        inquiry->resume = [take_step, step = std::move(step)](const std::shared_ptr<Inquiry>& self) {
            take_step(step, self);
        };
    }
    return inquiry;
}

Due State::next_wakeup() const {
    return sooner(cache.next_deadline(), next_sweep_);
}

void State::note_activity() {
    next_sweep_ = sooner(next_sweep_, environment.now() + sweep_interval);
}

void State::attend(bool fd_is_readable) {
    if (fd_is_readable) {
        workers.run_completions();
        note_activity();
    }
    cache.time_out_overdue();
    if (!next_sweep_ || *next_sweep_ > environment.now()) {
        return;
    }
    next_sweep_ = cache.sweep();
    if (next_sweep_) {
        next_sweep_ = std::max(*next_sweep_, environment.now() + sweep_interval);
    }
    std::erase_if(renderings, [](const auto& rendering) { return rendering.second.expired(); });
    if (after_sweep) {
        after_sweep();
    }
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

}  // namespace rdmafs
