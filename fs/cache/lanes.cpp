#include "fs/cache/lanes.hpp"

#include <algorithm>

namespace rdmafs::cache {

bool Lanes::Queue::is_stuck() const {
    return !running.empty() && running.size() >= running.front()->lane.width &&
           std::ranges::all_of(running, [](const auto& job) { return job->stalled; });
}

bool Lanes::is_stuck(const Lane& lane, Subject subject) const {
    const auto queue = queues.find(key_of(lane, subject));
    return queue != queues.end() && queue->second.is_stuck();
}

bool Lanes::has_stalled(Subject subject) const {
    for (auto queue = queues.lower_bound({subject, nullptr});
         queue != queues.end() && queue->first.first == subject; ++queue) {
        if (std::ranges::any_of(queue->second.running,
                                [](const auto& job) { return job->stalled && job->progress.has_begun(); })) {
            return true;
        }
    }
    return false;
}

void Lanes::remove(const Job& job) {
    const auto queue = queues.find(key_of(job.lane, job.subject()));
    if (queue == queues.end()) {
        return;
    }
    auto& [running, waiting] = queue->second;
    (job.launched ? running : waiting).remove_if([&](const auto& each) { return each.get() == &job; });
    if (running.empty() && waiting.empty()) {
        queues.erase(queue);
    }
}

std::shared_ptr<Job> Lanes::promote_beside(const Job& job) {
    const auto queue = queues.find(key_of(job.lane, job.subject()));
    if (queue == queues.end() || queue->second.waiting.empty() ||
        queue->second.running.size() >= job.lane.width) {
        return nullptr;
    }
    auto& [running, waiting] = queue->second;
    running.splice(running.end(), waiting, waiting.begin());
    return running.back();
}

}  // namespace rdmafs::cache
