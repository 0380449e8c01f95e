#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "fs/cache/fair_queue.hpp"
#include "fs/cache/query.hpp"

// What the cache keeps for each query, for each fetch of one, and for each request. Only the loop's thread
// touches any of it, except a fetch's progress.
namespace rdmafs::cache {

// An answer, a failure, or an answer and why it is not whole.
struct Result {
    std::shared_ptr<const void> answer;
    std::shared_ptr<const Error> error;
    TimePoint taken;
};

using Receiver = std::function<void(const Result&)>;

// The part of a request that does not depend on the types of its queries.
struct RequestState {
    Serial serial{};
    Serial not_before{};  // it takes no answer that was asked for earlier
    Load load = Load::bulk;
    bool has_ended = false;
    // The time that each subject has cost it in waits that came to nothing. Later waits get what is left
    // of the timeout, which is how a request has one deadline, and why only the guilty subject pays.
    std::map<Subject, Duration> wasted;
    TimePoint expires = TimePoint::max();  // with the first of its answers
};

struct Wait {
    std::shared_ptr<RequestState> request;
    Receiver receive;
    bool takes_answer = true;  // otherwise it waits only to ask anew
    TimePoint since;
    Duration wasted{};
};

struct CachedQuery;

// One run of a query.
struct Fetch {
    using Work = std::function<std::shared_ptr<const void>(Progress&)>;  // on a worker

    Fetch(CachedQuery& query, Load load, const auto&... of_progress)
        : query(query), load(load), progress(of_progress...) {}

    CachedQuery& query;
    const Load load;  // of the request that began it
    Progress progress;
    Work work;
    std::list<Wait> waits;
    std::shared_ptr<RequestState> gatherer;  // of a derived query
    Due launched;
    TimePoint silent_since;
    Duration patience{};
    bool stalled = false;
    Result result;
};

struct CachedQuery {
    virtual ~CachedQuery() = default;
    [[nodiscard]] virtual std::string describe() const = 0;
    // Hands the new fetch's work to the cache, at once or when it has been gathered.
    virtual void start(const RequestState& request) = 0;
    [[nodiscard]] virtual bool is_fixed() const = 0;

    const Lane* lane = nullptr;
    Subject subject{};
    Reuse reuse{};
    bool derived = false;
    bool is_long_term = false;
    bool is_in_log = false;  // its trouble is, so its recovery should be too
    unsigned holders = 0;    // that need it to stay in the cache

    Result result;
    Serial asked{};
    TimePoint expires = TimePoint::min();
    unsigned failures = 0;  // in a row
    int last_errno = 0;
    Duration was_late_by{};  // how long its last fetch took, if that succeeded after the timeout
    Duration slowness{};     // the lesser of the last two such

    std::shared_ptr<Fetch> fetch;
};

// A query of any type, as a key. It is looked up without a copy of it, which would allocate.
struct QueryKey {
    struct Type {
        bool (*is_less)(const void* left, const void* right);
    };

    const Type* type = nullptr;
    Serial request{};  // of the one that asks, for a query whose answer is not reused
    const void* query = nullptr;

    bool operator<(const QueryKey& other) const {
        if (type != other.type) {
            return std::less()(type, other.type);
        }
        return request != other.request ? request < other.request : type->is_less(query, other.query);
    }
};

}  // namespace rdmafs::cache
