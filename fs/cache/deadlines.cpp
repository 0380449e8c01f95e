#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "fs/cache/cache.hpp"

// When the cache acts by the clock: on jobs that have stalled, on waits that have used up their request's
// timeout, and on requests that could go on with the answers that they have.
namespace rdmafs::cache {
namespace {

using namespace std::chrono_literals;

// A request that still waits for some answers goes on with the others once no more are coming in. It is
// not worth it before a step's own cost has passed several times.
TimePoint resume_time(const RequestState& request, TimePoint last_news) {
    return std::min(*request.resume_by, last_news + std::max<Duration>(10ms, 4 * request.step_took));
}

}  // namespace

// While a job could stall, the loop wakes this often, so that it can tell its own delays from the job's.
Duration Cache::tick() const {
    return std::clamp<Duration>(setup_.timeout / 8, 5ms, 1s);
}

Due Cache::next_wakeup() const {
    Due next = ready_.empty() ? next_check_ : setup_.now();
    for (const State& request : half_ready_) {
        next = sooner(next, request->resume_by ? Due(resume_time(*request, last_news_)) : Due());
    }
    return next;
}

void Cache::attend() {
    if (next_check_) {
        const TimePoint now = setup_.now();
        if (const Duration away = now - std::exchange(last_attended_, now); away > 2 * tick()) {
            forgive(away - tick());
        }
        if (lanes_.queues.empty() || *next_check_ <= now) {
            check_deadlines();
        }
    }
    std::erase_if(half_ready_, [&](const State& request) {
        if (request->resume_by && resume_time(*request, last_news_) <= setup_.now()) {
            request->resume_by.reset();
            ready_.push_back(request);
        }
        return !request->resume_by;
    });
    for (const State& request : std::exchange(ready_, {})) {
        take_step(request);
    }
}

// We were stopped or starved, and so were the workers.
void Cache::forgive(Duration delay) {
    const TimePoint now = setup_.now();
    const auto put_off = [&](TimePoint& time) { time = std::max(time, std::min(time + delay, now)); };
    for (auto& [key, queue] : lanes_.queues) {
        for (const Lanes::Jobs* jobs : {&queue.running, &queue.waiting}) {
            for (const auto& job : *jobs) {
                update_silence(*job);
                put_off(job->silent_since);
                for (Entry* entry : job->entries) {
                    for (auto& [serial, wait] : entry->waits) {
                        put_off(wait.since);
                    }
                }
            }
        }
    }
}

// Until a thread takes a job, it lives on the progress of the pool.
void Cache::update_silence(Job& job) const {
    job.silent_since =
        std::max(job.silent_since, job.progress.has_begun() ? job.progress.latest() : last_start_.load());
}

void Cache::check_deadlines() {
    const TimePoint now = setup_.now();
    next_check_.reset();
    Lanes::Jobs given_up;
    for (auto& [key, queue] : lanes_.queues) {
        TimePoint lane_silent_since = TimePoint::min();
        for (const auto& job : queue.running) {
            update_silence(*job);
            if (!job->lane.can_stall && job->progress.has_begun()) {
                job->silent_since = now;
            }
            if (!job->stalled && job->silent_since + job->patience <= now) {
                stall(*job);
            }
            // The time that a slow job is granted beyond the timeout is no silence.
            const TimePoint silent_since = job->silent_since + job->patience - setup_.timeout;
            if (!job->stalled) {
                next_check_ = sooner(next_check_, std::min(now + tick(), silent_since + setup_.timeout));
            }
            lane_silent_since = std::max(lane_silent_since, silent_since);
            time_out_waits(*job, silent_since, job->stalled);
        }
        for (const auto& job : queue.waiting) {
            time_out_waits(*job, lane_silent_since, queue.is_stuck());
        }
        if (queue.is_stuck()) {
            given_up.insert(given_up.end(), queue.waiting.begin(), queue.waiting.end());
        }
    }
    for (const auto& job : given_up) {
        drop(job);
    }
}

void Cache::stall(Job& job) {
    job.stalled = true;
    stalled_.push_back(&job);
    last_trouble_change_ = next_serial();
    Entry& first = *job.entries.front();
    if (!job.progress.has_begun()) {
        setup_.log(true, "no thread is free for a query; raise the limit on open files or on processes");
    } else if (first.logged_errno == 0) {
        first.logged_errno = ETIMEDOUT;
        setup_.log(true, fmt::format("{}: stalled, no answer within {:g} s; readers get ETIMEDOUT",
                                     first.describe(), std::chrono::duration<double>(job.patience).count()));
    }
}

// The loop does not wake for stalled jobs, so a new request looks whether any has moved again.
void Cache::revive_jobs() {
    std::erase_if(stalled_, [&](Job* job) {
        update_silence(*job);
        job->stalled = job->silent_since + job->patience <= setup_.now();
        if (!job->stalled) {
            last_trouble_change_ = next_serial();
            last_attended_ = next_check_ ? last_attended_ : setup_.now();
            next_check_ = setup_.now();
        }
        return !job->stalled;
    });
}

void Cache::time_out_waits(Job& job, TimePoint silent_since, bool all) {
    const TimePoint now = setup_.now();
    for (Entry* entry : job.entries) {
        for (auto position = entry->waits.begin(); position != entry->waits.end();) {
            Wait& wait = position->second;
            const TimePoint since = std::max(silent_since, wait.since);
            if (const TimePoint deadline = since + setup_.timeout - wait.wasted; !all && deadline > now) {
                next_check_ = sooner(next_check_, deadline);
                ++position;
                continue;
            }
            wait.wasted += now - std::min(since, now);
            time_out(*wait.request, *entry);
            end_wait(*entry, wait);
            position = entry->waits.erase(position);
        }
    }
}

void Cache::time_out(RequestState& request, Entry& entry) {
    static const auto error = std::make_shared<const Error>(ETIMEDOUT, "no answer in time");
    ++counts_.timeouts;
    tell(request, entry, error, setup_.now() + std::min<Duration>(setup_.ttl, 250ms));
}

// Counts a silence that ended in failure against those who waited through it.
void Cache::charge(Job& job, TimePoint silent_since) {
    const TimePoint now = setup_.now();
    for (Entry* entry : job.entries) {
        for (auto& [serial, wait] : entry->waits) {
            wait.wasted += std::min(now - std::min(std::max(silent_since, wait.since), now), setup_.timeout);
            wait.since = now;
        }
    }
    next_check_ = now;
}

}  // namespace rdmafs::cache
