#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "netlink/posix/clock.hpp"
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

constexpr bool is_private(Reuse reuse) {
    return reuse == Reuse::never || reuse == Reuse::command;
}

// What a running query and the cache tell each other.
class Progress {
public:
    Progress(const std::function<TimePoint()>& now, Serial asked, Serial oldest_usable, Serial invalidated)
        : asked(asked), oldest_usable(oldest_usable), invalidated(invalidated), now_(now) {}

    // A sign of life, which puts off the moment at which the query counts as stalled. `next_step` is how
    // long it has reason to think that its next step will take.
    void note(Duration next_step = {}) {
        const TimePoint now = now_();
        longest_silence_ = has_begun() ? std::max(longest_silence_, now - latest()) : Duration();
        latest_ = std::max(latest(), now + next_step);
    }

    [[nodiscard]] bool has_begun() const { return latest() != TimePoint::min(); }
    [[nodiscard]] TimePoint latest() const { return latest_; }
    // Only for a query that has ended.
    [[nodiscard]] Duration longest_silence() const { return longest_silence_; }

    // A query may reuse values that others have read, if they were asked no earlier than `oldest_usable`.
    // Back-off holds even for those who want everything fresh, so a failure stands until it is `invalidated`.
    const Serial asked;
    const Serial oldest_usable;
    const Serial invalidated;

    // The query may set these, and the cache reads them when it has ended.
    Due taken;                             // of its answer, if not its end
    TimePoint expires = TimePoint::max();  // with the first value that it reused
    std::shared_ptr<const Error> lack;     // why its answer is not whole
    bool has_logged = false;               // its failure is in the log already

private:
    const std::function<TimePoint()>& now_;
    std::atomic<TimePoint> latest_{TimePoint::min()};
    Duration longest_silence_{};
};

// How long a failure stands before it is tried again, by how many there have been in a row.
inline Duration back_off(unsigned failures, Duration took) {
    using namespace std::chrono_literals;
    constexpr std::array<Duration, 4> steps{250ms, 1s, 4s, 5s};
    return std::clamp(took, steps.at(std::min<std::size_t>(failures, steps.size()) - 1), steps.back());
}

// How long a failure counts towards back-off, and keeps the same one out of the log.
inline constexpr Duration failure_memory = std::chrono::minutes(10);

}  // namespace rdmafs::cache
