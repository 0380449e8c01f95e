#pragma once

#include <queue>

#include "fs/cache/lanes.hpp"

namespace rdmafs::cache {

// Keeps answers, runs one fetch at a time for each query, and tells the requests that wait for them.
// It belongs to the thread that runs the loop, which calls attend() after anything else that it has done,
// and again at next_wakeup(). Nothing in it blocks. Requests use it through Request.
class Cache {
public:
    struct Setup {
        Duration ttl{};
        Duration timeout{};
        std::function<TimePoint()> now;
        // Runs the first function on a worker, and then what that returns on the loop's thread.
        std::function<void(std::function<std::function<void()>()>, Load)> submit;
        std::function<void(bool is_error, const std::string& message)> log;
    };

    struct Counts {
        std::uint64_t hits = 0;
        std::uint64_t misses = 0;
        std::uint64_t failures = 0;
        std::uint64_t timeouts = 0;
    };

    explicit Cache(Setup setup) : setup_(std::move(setup)) {}
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;
    ~Cache();

    [[nodiscard]] Due next_wakeup() const;
    void attend();
    // Drops what has expired. Returns when there will be more to drop that is worth waking for.
    Due sweep();

    // For those who have thousands of queries to start. A few such tasks run in each attend(), as the workers
    // run short of work, so the loop stays free for other calls, and few fetches take up memory at once.
    void put_off(std::function<void()> task);

    // Outdates the answers and the failures that concern a subject, and those under way.
    void invalidate(Subject subject);
    // The same for the host, and for all long-term answers: a subject may have been replaced.
    void note_new_subjects();

    // Outdates and drops every answer that is not for the long term.
    void invalidate_all();

    [[nodiscard]] bool has_stalled(Subject subject) const { return lanes_.has_stalled(subject); }
    [[nodiscard]] bool is_busy() const {
        return !lanes_.queues.empty() || !ready_.empty() || !put_off_.empty();
    }
    [[nodiscard]] const Counts& counts() const { return counts_; }
    Serial next_serial() { return Serial{++serials_}; }

private:
    template <class>
    friend class Request;
    using State = std::shared_ptr<RequestState>;

    // cache.cpp: answers
    [[nodiscard]] CachedQuery* find(const QueryKey& key) const;
    CachedQuery& add(const QueryKey& key, std::unique_ptr<CachedQuery> query);
    void admit(RequestState& request, Serial not_before);
    [[nodiscard]] bool is_known(const RequestState& request, const CachedQuery& query) const;
    void fetch(const State& request, CachedQuery& query, Receiver receive);
    void begin(const State& request, CachedQuery& query);
    void submit(CachedQuery& query, Fetch::Work work);
    void dispatch_beside(const Fetch& fetch);
    void land(const std::shared_ptr<Fetch>& fetch);
    void keep(const Fetch& fetch);
    void end_wait(CachedQuery& query, Wait wait, const Result& result, TimePoint expires);
    void drop(const std::shared_ptr<Fetch>& fetch);
    [[nodiscard]] Serial invalidation_of(const CachedQuery& query) const;
    [[nodiscard]] Serial oldest_usable(const RequestState& request, const CachedQuery& query) const;
    [[nodiscard]] Duration lifetime(const CachedQuery& query) const;

    // deadlines.cpp
    [[nodiscard]] Duration tick() const;
    [[nodiscard]] Due next_put_off() const;
    void check_deadlines();
    void forgive(Duration delay);
    void update_silence(Fetch& fetch) const;
    void stall(Fetch& fetch);
    void revive_fetches();
    void time_out_waits(Fetch& fetch, TimePoint silent_since, bool all);
    Result time_out(RequestState& request);
    void charge(Fetch& fetch, TimePoint silent_since);

    Setup setup_;
    std::map<QueryKey, std::unique_ptr<CachedQuery>> queries_;
    Lanes lanes_;
    std::vector<Fetch*> stalled_;
    FairQueue<std::function<void()>> ready_;  // each tells a request of one result
    std::queue<std::function<void()>> put_off_;
    std::map<Subject, Serial> invalidated_;
    Serial last_invalidation_{};
    Serial all_invalidated_{};
    Serial last_new_subjects_{};
    Serial last_trouble_change_{};  // a stall or a failure began or ended, which outdates derived answers
    std::uint64_t serials_ = 0;
    Due next_check_;
    TimePoint last_attended_;
    TimePoint paced_since_;                 // the last landing, or when the first task was put off
    std::atomic<TimePoint> last_start_;     // of any fetch, on a worker
    std::atomic<std::size_t> backlog_ = 0;  // the bulk fetches that wait for a worker
    Counts counts_;
};

// Thrown by a step that needs an answer which is on its way. The step runs again when that has come.
struct Pending {};

}  // namespace rdmafs::cache
