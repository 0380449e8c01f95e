#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "fs/cache/cache.hpp"

// When the cache acts by the clock: on fetches that have stalled, and on waits that have used up their
// request's timeout.
namespace rdmafs::cache {
namespace {

using namespace std::chrono_literals;

// So that the loop serves other calls between the results of a large request.
constexpr std::size_t results_in_a_turn = 64;
constexpr std::size_t put_off_in_a_turn = 2;

}  // namespace

// While a fetch could stall, the loop wakes this often, so that it can tell its own delays from the fetch's.
Duration Cache::tick() const {
    return std::clamp<Duration>(setup_.timeout / 8, 5ms, 1s);
}

void Cache::put_off(std::function<void()> task) {
    paced_since_ = put_off_.empty() ? setup_.now() : paced_since_;
    put_off_.push(std::move(task));
}

// Single files do not count, or their readers could keep a sample from ever beginning.
// If no fetch ends for a moment, the workers may all be stuck, so nothing waits for them any longer.
Due Cache::next_put_off() const {
    constexpr std::size_t enough_work = 32;
    constexpr Duration moment = 10ms;
    if (put_off_.empty()) {
        return std::nullopt;
    }
    return backlog_ < enough_work ? setup_.now() : paced_since_ + moment;
}

Due Cache::next_wakeup() const {
    return ready_.empty() ? sooner(next_check_, next_put_off()) : setup_.now();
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
    for (std::size_t told = 0; told < results_in_a_turn && !ready_.empty(); ++told) {
        ready_.pop()();
    }
    for (std::size_t begun = 0; begun < put_off_in_a_turn; ++begun) {
        if (const Due due = next_put_off(); !due || *due > setup_.now()) {
            break;
        }
        put_off_.front()();
        put_off_.pop();
    }
}

// We were stopped or starved, and so were the workers.
void Cache::forgive(Duration delay) {
    const TimePoint now = setup_.now();
    const auto excuse = [&](TimePoint& time) { time = std::max(time, std::min(time + delay, now)); };
    for (auto& [key, queue] : lanes_.queues) {
        for (const Lanes::Fetches* fetches : {&queue.running, &queue.waiting}) {
            for (const auto& fetch : *fetches) {
                update_silence(*fetch);
                excuse(fetch->silent_since);
                for (Wait& wait : fetch->waits) {
                    excuse(wait.since);
                }
            }
        }
    }
}

// Until a thread takes a fetch, it lives on the progress of the pool.
void Cache::update_silence(Fetch& fetch) const {
    fetch.silent_since = std::max(fetch.silent_since,
                                  fetch.progress.has_begun() ? fetch.progress.latest() : last_start_.load());
}

void Cache::check_deadlines() {
    const TimePoint now = setup_.now();
    next_check_.reset();
    Lanes::Fetches given_up;
    for (auto& [key, queue] : lanes_.queues) {
        TimePoint lane_silent_since = TimePoint::min();
        for (const auto& fetch : queue.running) {
            update_silence(*fetch);
            if (!fetch->query.lane->can_stall && fetch->progress.has_begun()) {
                fetch->silent_since = now;
            }
            if (!fetch->stalled && fetch->silent_since + fetch->patience <= now) {
                stall(*fetch);
            }
            // The time that a slow fetch is granted beyond the timeout is no silence.
            const TimePoint silent_since = fetch->silent_since + fetch->patience - setup_.timeout;
            if (!fetch->stalled) {
                next_check_ = sooner(next_check_, std::min(now + tick(), silent_since + setup_.timeout));
            }
            lane_silent_since = std::max(lane_silent_since, silent_since);
            time_out_waits(*fetch, silent_since, fetch->stalled);
        }
        for (const auto& fetch : queue.waiting) {
            time_out_waits(*fetch, lane_silent_since, queue.is_stuck());
        }
        if (queue.is_stuck()) {
            given_up.insert(given_up.end(), queue.waiting.begin(), queue.waiting.end());
        }
    }
    for (const auto& fetch : given_up) {
        drop(fetch);
    }
}

void Cache::stall(Fetch& fetch) {
    fetch.stalled = true;
    stalled_.push_back(&fetch);
    last_trouble_change_ = next_serial();
    CachedQuery& query = fetch.query;
    if (!fetch.progress.has_begun()) {
        setup_.log(true, "no thread is free for a query; raise the limit on open files or on processes");
    } else if (query.last_errno == 0) {
        query.last_errno = ETIMEDOUT;
        query.is_in_log = true;
        setup_.log(
            true, fmt::format("{}: stalled, no answer within {:g} s; readers get ETIMEDOUT", query.describe(),
                              std::chrono::duration<double>(fetch.patience).count()));
    }
}

// The loop does not wake for stalled fetches, so a new request looks whether any has moved again.
void Cache::revive_fetches() {
    std::erase_if(stalled_, [&](Fetch* fetch) {
        update_silence(*fetch);
        fetch->stalled = fetch->silent_since + fetch->patience <= setup_.now();
        if (!fetch->stalled) {
            last_trouble_change_ = next_serial();
            last_attended_ = next_check_ ? last_attended_ : setup_.now();
            next_check_ = setup_.now();
        }
        return !fetch->stalled;
    });
}

void Cache::time_out_waits(Fetch& fetch, TimePoint silent_since, bool all) {
    const TimePoint now = setup_.now();
    fetch.waits.remove_if([&](Wait& wait) {
        const TimePoint since = std::max(silent_since, wait.since);
        if (const TimePoint deadline = since + setup_.timeout - wait.wasted; !all && deadline > now) {
            next_check_ = sooner(next_check_, deadline);
            return false;
        }
        wait.wasted += now - std::min(since, now);
        wait.takes_answer = true;
        const Result result = time_out(*wait.request);
        end_wait(fetch.query, std::move(wait), result, TimePoint::max());
        return true;
    });
}

Result Cache::time_out(RequestState& request) {
    static const auto error = std::make_shared<const Error>(ETIMEDOUT, "no answer in time");
    ++counts_.timeouts;
    request.expires = std::min(request.expires, setup_.now() + std::min<Duration>(setup_.ttl, 250ms));
    return {nullptr, error, setup_.now()};
}

// Counts a silence that ended in failure against those who waited through it.
void Cache::charge(Fetch& fetch, TimePoint silent_since) {
    const TimePoint now = setup_.now();
    for (Wait& wait : fetch.waits) {
        wait.wasted += std::min(now - std::min(std::max(silent_since, wait.since), now), setup_.timeout);
        wait.since = now;
    }
    next_check_ = now;
}

}  // namespace rdmafs::cache
