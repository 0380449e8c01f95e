#pragma once

#include <list>
#include <map>

#include "fs/cache/entry.hpp"

namespace rdmafs::cache {

// The jobs that are running, and those queued behind them.
class Lanes {
public:
    using Jobs = std::list<std::shared_ptr<Job>>;

    struct Queue {
        Jobs running;
        Jobs waiting;

        // Whether all that runs has stalled, with no room for more.
        [[nodiscard]] bool is_stuck() const;
    };

    using Queues = std::map<std::pair<Subject, const Lane*>, Queue>;

    [[nodiscard]] bool is_stuck(const Lane& lane, Subject subject) const;
    [[nodiscard]] bool has_stalled(Subject subject) const;

    void add(const std::shared_ptr<Job>& job) { queue_of(*job).waiting.push_back(job); }
    void remove(const Job& job);
    // Moves the next job of this one's lane up to run, if there is one and it has room.
    std::shared_ptr<Job> promote_beside(const Job& job);

    Queue& queue_of(const Job& job) { return queues[key_of(job.lane, job.subject())]; }

    Queues queues;  // none is empty

private:
    static Queues::key_type key_of(const Lane& lane, Subject subject) {
        return {lane.shared ? Subject::host : subject, &lane};
    }
};

}  // namespace rdmafs::cache
