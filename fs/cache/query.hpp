#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <variant>

#include "fs/cache/clock.hpp"
#include "netlink/posix/error.hpp"

// A query is a small ordered struct. Its value is the key of its answer, and it has
//
//   using Answer = ...;
//   static constexpr const Lane& lane = ...;
//   static constexpr Reuse reuse = ...;      unless that is Reuse::ttl
//
// An answer that has a member `is_fixed`, and sets it, is kept as for Reuse::long_term. Request says how a
// query is run.
namespace rdmafs::cache {

// Orders requests, answers and commands, where a clock could tie.
enum class Serial : std::uint64_t {};

// What a query is about, and so what is to blame if it stalls. Any value but `host` is a part of the host.
enum class Subject : std::uint64_t { host = UINT64_MAX };

// Each subject has every lane to itself. A lane runs only a few queries at a time, so a subject that is
// stuck takes few threads, and holds up only its own queries of that kind.
struct Lane {
    std::size_t width = 2;
    bool shared = false;    // one for all subjects
    bool can_stall = true;  // false for work that only computes
};

enum class Reuse : std::uint8_t {
    ttl,
    structure,  // for at least a second
    long_term,  // for ten minutes, whatever the TTL
    never,      // the answer is for one request alone
    command,    // the same, and it outdates all that was known about its subject
};

template <class Answer>
using Outcome = std::variant<Answer, Error>;

// A running query's signs of life. Each one puts off the moment at which it counts as stalled.
class Progress {
public:
    Progress(const std::function<TimePoint()>& now, bool is_retry) : now_(now), is_retry_(is_retry) {}

    // `next_step` is how long the query has reason to think that its next step will take.
    void note(Duration next_step = {}) {
        const TimePoint now = now_();
        longest_silence_ = has_begun() ? std::max(longest_silence_, now - latest()) : Duration();
        latest_ = std::max(latest(), now + next_step);
    }

    [[nodiscard]] bool has_begun() const { return latest() != TimePoint::min(); }
    [[nodiscard]] TimePoint latest() const { return latest_; }
    // Only for a query that has ended.
    [[nodiscard]] Duration longest_silence() const { return longest_silence_; }
    // Whether the last run of this query failed.
    [[nodiscard]] bool is_retry() const { return is_retry_; }

private:
    const std::function<TimePoint()>& now_;
    std::atomic<TimePoint> latest_{TimePoint::min()};
    Duration longest_silence_{};
    bool is_retry_;
};

}  // namespace rdmafs::cache
