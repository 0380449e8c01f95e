#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fs/cache/query.hpp"

// What the cache keeps for each query, for each run of one, and for each request. Only the loop's thread
// touches any of it, except a job's progress.
namespace rdmafs::cache {

struct Entry;

// The part of a request that does not depend on the types of its queries.
struct RequestState {
    RequestState() = default;
    RequestState(const RequestState&) = delete;
    RequestState& operator=(const RequestState&) = delete;
    ~RequestState();

    Serial serial{};
    Serial not_before{};         // it takes no answer that was asked for earlier
    std::function<void()> step;  // empty once it has ended
    std::size_t awaited = 0;
    Due resume_by;  // set when some of the awaited answers have come
    Duration step_took{};

    // The time that each subject has cost it in waits that came to nothing. Later waits get what is left
    // of the timeout, which is how a request has one deadline, and why only the guilty subject pays.
    std::map<Subject, Duration> wasted;
    std::map<Subject, Error> failures;  // the first that it was told about each
    std::vector<Entry*> told;
    TimePoint expires = TimePoint::max();  // with the first of its answers
};

struct Wait {
    std::shared_ptr<RequestState> request;
    bool takes_answer = true;  // otherwise it waits only to ask anew
    TimePoint since;
    Duration wasted{};
};

// One run of a query, or of a batch of them.
struct Job {
    // Runs on a worker, and returns what puts the outcomes in the entries.
    using Work = std::function<std::function<void()>(Progress&)>;

    const Lane& lane;
    std::vector<Entry*> entries;
    Serial asked{};
    Progress progress;
    Work work;
    std::shared_ptr<RequestState> gatherer;  // of a derived query; it owns the answers that `work` reads

    Due launched;
    TimePoint silent_since;
    Duration patience{};
    bool stalled = false;

    [[nodiscard]] Subject subject() const;
};

struct Entry {
    virtual ~Entry() = default;

    [[nodiscard]] virtual std::string describe() const = 0;
    // What a request was told stays true for it: the present answer, or else this error.
    virtual void tell(Serial request, std::shared_ptr<const Error> failure) = 0;
    virtual void forget(Serial request) = 0;
    [[nodiscard]] virtual bool is_held() const = 0;
    virtual void drop_answer() = 0;

    Subject subject{};
    Reuse reuse{};
    bool derived = false;

    Serial asked{};
    TimePoint expires = TimePoint::min();
    std::shared_ptr<const Error> error;

    unsigned failures = 0;  // in a row
    int logged_errno = 0;
    Duration was_late_by{};  // how long its last run took, if that succeeded after the timeout
    Duration slowness{};     // the lesser of the last two such

    std::shared_ptr<Job> job;
    std::map<Serial, Wait> waits;
};

inline Subject Job::subject() const {
    return entries.front()->subject;
}

inline RequestState::~RequestState() {
    for (Entry* entry : told) {
        entry->forget(serial);
    }
}

// The entries of one type of query.
class Shelf {
public:
    virtual ~Shelf() = default;

    virtual void erase_if(const std::function<bool(Entry&)>& is_done_with) = 0;

    template <class Type>
    static std::size_t number_of() {
        static const std::size_t number = next_number();
        return number;
    }

private:
    static std::size_t next_number() {
        static std::atomic<std::size_t> count{0};
        return count++;
    }
};

}  // namespace rdmafs::cache
