#include "fs/history/job_ledger.hpp"

namespace rdmafs {
namespace {

constexpr std::array figures{&JobTraffic::received_bytes, &JobTraffic::sent_bytes, &JobTraffic::retries};

}  // namespace

void JobLedger::add(PortId port, const std::vector<Sample>& samples, TimePoint taken) {
    TimePoint& newest = newest_[key_from(port.device, port.number)];
    if (taken <= newest) {
        return;
    }
    newest = taken;
    for (const Sample& sample : samples) {
        const std::uint64_t key = key_from(port.device, port.number, sample.counter);
        const CounterRecord* known = counters_.find(key);
        // A counter's id is soon given to another, which starts from nothing.
        const bool is_same = known != nullptr && sample.thread.value_or(known->thread) == known->thread;
        if (!is_same && !(sample.thread && sample.cgroup)) {
            continue;
        }
        CounterRecord record = is_same ? *known : CounterRecord{port, sample.thread.value_or(ThreadId{})};
        record.job = sample.cgroup ? key_from(*sample.cgroup, port.device) : record.job;
        JobRecord& job = jobs_[record.job];
        for (const auto figure : figures) {
            if (const auto value = sample.traffic.*figure) {
                // One that fell has started again.
                const std::uint64_t before = (record.traffic.*figure).value_or(0);
                job.traffic.*figure =
                    (job.traffic.*figure).value_or(0) + *value - (before <= *value ? before : 0);
                record.traffic.*figure = value;
            }
        }
        job.seen = record.taken = taken;
        counters_[key] = record;
    }
    counters_.sift([&](const CounterRecord& record) { return record.port != port || record.taken == taken; });
}

std::optional<JobTraffic> JobLedger::total_of(const std::string& cgroup, DeviceIndex device, TimePoint now) {
    JobRecord* job = jobs_.find(key_from(cgroup, device));
    if (job == nullptr) {
        return std::nullopt;
    }
    job->seen = now;
    return job->traffic;
}

// Long enough for a job that has no QPs between two of its steps.
void JobLedger::forget_old(TimePoint now) {
    constexpr Duration memory = std::chrono::days(1);
    newest_.sift([&](TimePoint taken) { return now - taken < memory; });
    counters_.sift([&](const CounterRecord& record) { return now - record.taken < memory; });
    jobs_.sift([&](const JobRecord& record) { return now - record.seen < memory; });
}

}  // namespace rdmafs
