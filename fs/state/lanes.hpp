#pragma once

#include <list>
#include <map>
#include <vector>

#include "fs/state/question.hpp"
#include "fs/state/workers.hpp"

namespace rdmafs {

// One query, from being asked to being answered.
struct Flight {
    struct Waiter {
        std::shared_ptr<Inquiry> inquiry;
        bool takes_answer = true;  // otherwise it waits only to ask anew
    };

    std::string key;
    std::string subject;  // for the log
    std::optional<DeviceIndex> device;
    Lane lane{};
    Keep keep{};
    Serial asked{};
    std::uint64_t inputs = 0;
    Fetch fetch;
    std::vector<Waiter> waiters;

    bool running = false;
    TimePoint launched;
    bool overdue = false;               // its readers were told ETIMEDOUT, so its answer is too old to use
    std::atomic<TimePoint> progress{};  // the only field that a worker writes
};

// Hands flights to the workers, a few from each lane at a time, and knows when they are overdue.
class Lanes {
public:
    // Gets no answer for a flight that was dropped unstarted, because nobody waited for it any more.
    using Landing = std::function<void(Flight&, std::optional<Answer>)>;

    Lanes(Environment& environment, Workers& workers, Landing land);

    void add(const std::shared_ptr<Flight>& flight);
    void withdraw(const Flight& queued);

    // When the flight will have been without progress for too long. A queued one lives on the
    // progress of those ahead of it, so this is in the past for any flight behind stuck ones.
    [[nodiscard]] TimePoint deadline(const Flight& flight) const;

private:
    using LaneId = std::pair<std::optional<DeviceIndex>, Lane>;
    struct Traffic {
        std::list<std::shared_ptr<Flight>> running;
        std::list<std::shared_ptr<Flight>> queued;
    };

    static LaneId lane_of(const Flight& flight);
    void dispatch(const LaneId& id);
    void launch(const std::shared_ptr<Flight>& flight);

    Environment& environment_;
    Workers& workers_;
    Landing land_;
    std::map<LaneId, Traffic> lanes_;
};

}  // namespace rdmafs
