#include "fs/cache/cache.hpp"

#include <algorithm>
#include <utility>

namespace rdmafs::cache {
namespace {

using namespace std::chrono_literals;

// In timeouts. An answer that takes longer came after a stall, and earns the next fetch no more time.
constexpr int slowest = 8;

Result run(const Fetch::Work& work, Progress& progress) {
    try {
        auto answer = work(progress);
        return {std::move(answer), progress.lack};
    } catch (const Error& error) {
        return {nullptr, std::make_shared<const Error>(error)};
    } catch (const std::bad_alloc&) {
        return {nullptr, std::make_shared<const Error>(ENOMEM, "out of memory")};
    } catch (const std::exception& error) {
        return {nullptr, std::make_shared<const Error>(EIO, error.what())};
    }
}

}  // namespace

// Requests refer to queries, so they go first.
Cache::~Cache() {
    ready_.clear();
    put_off_ = {};
    lanes_.queues.clear();
    for (const auto& [key, query] : queries_) {
        query->fetch.reset();
    }
}

CachedQuery* Cache::find(const QueryKey& key) const {
    const auto found = queries_.find(key);
    return found == queries_.end() ? nullptr : found->second.get();
}

CachedQuery& Cache::add(const QueryKey& key, std::unique_ptr<CachedQuery> query) {
    return *queries_.emplace(key, std::move(query)).first->second;
}

void Cache::admit(RequestState& request, Serial not_before) {
    revive_fetches();
    request.serial = next_serial();
    request.not_before = setup_.ttl == Duration() ? request.serial : not_before;
}

Serial Cache::invalidation_of(const CachedQuery& query) const {
    const auto of_subject = invalidated_.find(query.subject);
    return query.derived                      ? last_invalidation_
           : of_subject == invalidated_.end() ? Serial{}
                                              : of_subject->second;
}

Serial Cache::oldest_usable(const RequestState& request, const CachedQuery& query) const {
    if (query.is_long_term) {
        return last_new_subjects_;
    }
    const bool is_backing_off = query.result.error && !query.result.answer && !query.derived;
    return std::max(invalidation_of(query),
                    is_backing_off ? Serial{} : std::max(request.not_before, all_invalidated_));
}

bool Cache::is_known(const RequestState& request, const CachedQuery& query) const {
    return query.expires > setup_.now() && query.asked >= oldest_usable(request, query) &&
           (!query.derived || query.asked >= last_trouble_change_);
}

void Cache::fetch(const State& request, CachedQuery& query, Receiver receive) {
    if (is_known(*request, query)) {
        ++counts_.hits;
        request->expires = std::min(request->expires, query.expires);
        receive(query.result);
        return;
    }
    const auto spent = request->wasted.find(query.subject);
    const Duration wasted = spent == request->wasted.end() || query.derived ? Duration() : spent->second;
    const bool is_new = !query.fetch;
    if (wasted >= setup_.timeout ||
        (is_new ? lanes_.is_stuck(*query.lane, query.subject) : query.fetch->stalled)) {
        receive(time_out(*request));
        return;
    }
    if (is_new) {
        begin(request, query);
    }
    const TimePoint now = setup_.now();
    const bool takes_answer = query.fetch->progress.asked >= oldest_usable(*request, query);
    query.fetch->waits.push_back({request, std::move(receive), takes_answer, now, wasted});
    if (next_check_) {
        next_check_ = std::min(*next_check_, now + setup_.timeout - wasted);
    }
    if (is_new) {
        query.start(*request);
    }
}

void Cache::begin(const State& request, CachedQuery& query) {
    ++counts_.misses;
    query.result = {};  // before its successor is built, since it may be large
    query.is_long_term = false;
    query.expires = TimePoint::min();
    query.fetch = std::make_shared<Fetch>(query, request->load, setup_.now, next_serial(),
                                          oldest_usable(*request, query), invalidation_of(query));
    // What has twice in a row succeeded too late is slow, and not stuck.
    query.fetch->patience = std::max(setup_.timeout, 2 * query.slowness);
}

void Cache::submit(CachedQuery& query, Fetch::Work work) {
    const std::shared_ptr<Fetch> fetch = query.fetch;
    fetch->work = std::move(work);
    lanes_.add(fetch);
    dispatch_beside(*fetch);
}

void Cache::dispatch_beside(const Fetch& fetch) {
    while (const std::shared_ptr<Fetch> next = lanes_.promote_beside(fetch)) {
        next->launched = next->silent_since = setup_.now();
        // A write that was given up must not happen later.
        if (std::ranges::all_of(next->waits, [](const Wait& wait) { return wait.request->has_ended; })) {
            drop(next);
            continue;
        }
        if (!next_check_) {
            next_check_ = last_attended_ = setup_.now();
        }
        backlog_ += next->load == Load::bulk ? 1 : 0;
        // Its lane keeps the fetch alive until it lands, so the worker needs no share in it.
        setup_.submit(
            [this, &running = *next]() -> std::function<void()> {
                backlog_ -= running.load == Load::bulk ? 1 : 0;
                running.progress.note();
                last_start_ = running.progress.latest();
                running.result = run(std::exchange(running.work, nullptr), running.progress);
                running.result.taken = running.progress.taken.value_or(setup_.now());
                return [this, &running] { land(std::shared_ptr(running.query.fetch)); };
            },
            next->load);
    }
}

void Cache::drop(const std::shared_ptr<Fetch>& fetch) {
    lanes_.remove(*fetch);
    fetch->query.fetch.reset();
}

void Cache::land(const std::shared_ptr<Fetch>& fetch) {
    CachedQuery& query = fetch->query;
    paced_since_ = setup_.now();
    update_silence(*fetch);
    if (!fetch->result.answer) {
        charge(*fetch, fetch->silent_since);
        for (const auto& queued : lanes_.queue_of(*fetch).waiting) {
            charge(*queued, fetch->silent_since);
        }
    }
    lanes_.remove(*fetch);
    if (fetch->stalled) {
        std::erase(stalled_, fetch.get());
        last_trouble_change_ = next_serial();
    }
    keep(*fetch);
    query.fetch.reset();
    for (Wait& wait : fetch->waits) {
        if (!wait.takes_answer && fetch->gatherer) {
            for (const auto& [subject, wasted] : fetch->gatherer->wasted) {
                Duration& own = wait.request->wasted[subject];
                own = std::max(own, std::min(wasted, setup_.now() - wait.since));
            }
        }
        end_wait(query, std::move(wait), query.result, query.expires);
    }
    dispatch_beside(*fetch);
}

Duration Cache::lifetime(const CachedQuery& query) const {
    if (query.is_long_term) {
        return 10min;
    }
    const bool is_structure =
        query.reuse == Reuse::structure && setup_.ttl > Duration() && !query.result.error;
    return is_private(query.reuse) ? Duration()
           : is_structure          ? std::max<Duration>(setup_.ttl, 1s)
                                   : setup_.ttl;
}

void Cache::keep(const Fetch& fetch) {
    CachedQuery& query = fetch.query;
    const TimePoint now = setup_.now();
    const auto& [answer, error, taken] = query.result = fetch.result;
    query.asked = fetch.progress.asked;
    query.is_long_term = !error && (query.reuse == Reuse::long_term || query.is_fixed());
    query.expires =
        std::min(fetch.gatherer ? fetch.gatherer->expires : fetch.progress.expires, now + lifetime(query));
    if (query.reuse == Reuse::command) {
        invalidate(query.subject);
    }
    if (error && error->is_removal()) {
        query.expires = TimePoint::min();
        invalidate(Subject::host);
        return;
    }
    if (query.derived || (is_private(query.reuse) && !fetch.stalled)) {
        return;
    }
    const int code = error ? error->code() : 0;
    if (const int before = std::exchange(query.last_errno, code); before != code) {
        last_trouble_change_ = next_serial();
        const bool was_in_log = std::exchange(query.is_in_log, error && !fetch.progress.has_logged);
        if (error ? query.is_in_log : was_in_log) {
            const char* good_news = before == ETIMEDOUT ? "no longer stalled" : "readable again";
            setup_.log(code != 0, query.describe() + ": " + (error ? error->what() : good_news));
        }
    }
    const Duration took = now - fetch.launched.value_or(now);
    const Duration silence = std::max(now - fetch.silent_since, fetch.progress.longest_silence());
    const bool is_slow = answer && silence >= setup_.timeout && took <= slowest * setup_.timeout;
    const Duration late_by = is_slow ? took : Duration();
    query.slowness = std::min(late_by, std::exchange(query.was_late_by, late_by));
    query.failures = answer ? 0 : query.failures + 1;
    counts_.failures += error ? 1U : 0U;
    if (!answer) {
        query.expires = std::min(fetch.progress.expires, now + back_off(query.failures, took));
    }
}

// The request is told later, because it may then start other fetches.
void Cache::end_wait(CachedQuery& query, Wait wait, const Result& result, TimePoint expires) {
    RequestState& request = *wait.request;
    if (wait.wasted > Duration()) {
        Duration& wasted = request.wasted[query.subject];
        wasted = std::max(wasted, wait.wasted);
    }
    request.expires = std::min(request.expires, wait.takes_answer ? expires : TimePoint::max());
    ++query.holders;
    ready_.push(request.load, [this, &query, wait = std::move(wait), result]() mutable {
        --query.holders;
        if (!wait.request->has_ended) {
            wait.takes_answer ? wait.receive(result) : fetch(wait.request, query, std::move(wait.receive));
        }
    });
}

void Cache::invalidate(Subject subject) {
    last_invalidation_ = invalidated_[subject] = next_serial();
}

void Cache::invalidate_all() {
    last_invalidation_ = all_invalidated_ = next_serial();
    for (const auto& [key, query] : queries_) {
        if (query->result.answer && !query->is_long_term) {
            query->expires = std::min(query->expires, setup_.now());
        }
    }
    sweep();
}

void Cache::note_new_subjects() {
    invalidate(Subject::host);
    last_new_subjects_ = last_invalidation_;
}

Due Cache::sweep() {
    const TimePoint now = setup_.now();
    Due next;
    bool any_outdatable = false;
    std::erase_if(queries_, [&](const auto& each) {
        CachedQuery& query = *each.second;
        const bool is_fresh = query.expires > now;
        if (!is_fresh) {
            query.result.answer.reset();
        } else if (!query.is_long_term) {
            next = sooner(next, query.expires);
        }
        any_outdatable |= is_fresh || query.fetch;
        const bool has_a_past = !is_private(query.reuse) && query.expires > now - failure_memory &&
                                (query.last_errno != 0 || query.was_late_by > Duration());
        return !is_fresh && !has_a_past && !query.fetch && query.holders == 0;
    });
    if (!any_outdatable) {
        invalidated_.clear();
    }
    return next;
}

}  // namespace rdmafs::cache
