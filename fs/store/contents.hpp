#pragma once

#include <set>

#include "formatters/rows/events.hpp"
#include "formatters/rows/history.hpp"
#include "fs/sample/sample.hpp"
#include "fs/store/records.hpp"

// What records hold. A `verdict` is a Verdict, an `event` an Event, a `job` a JobRun, and a `jump` nothing.
namespace rdmafs::store {

struct Boot {
    std::string id;
    std::string kernel;
    std::optional<std::uint64_t> adapters;
    Duration offset{};  // from a tick to its time of day
    WallTime began;     // by the clock as it last stood; it moves when the clock is stepped
    bool ended_in_order = false;

    [[nodiscard]] Tick tick_at(WallTime time) const {
        return Tick(std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch() - offset));
    }
};

// One `step`, or all those of a `block`. See deltas.hpp.
struct Steps {
    Duration interval{};  // at which samples were meant to be taken
    std::string shapes;
    std::string numbers;
};

struct Times {
    Duration interval{};
    std::vector<std::int64_t> ticks_apart;  // from each sample to the next
};

struct Blur {
    std::set<std::string> counters;
};

struct RecordedJob {
    Record record;
    JobRun run;
};

// What the next mount starts from.
struct Memory {
    std::string boot;
    std::string kernel;
    Moment time;
    std::string past;
};

// For how long a sample stands for the node, if no other follows.
constexpr Duration reach_of(Duration interval) {
    return 2 * interval + std::chrono::seconds(1);
}

// MessagePack, compressed. Its checksum finds damage, for which unpack() throws EBADMSG.
template <class Contents>
std::string pack(const Contents& contents);
template <class Contents>
Contents unpack(std::string_view data);

}  // namespace rdmafs::store
