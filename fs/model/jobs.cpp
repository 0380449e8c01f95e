#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

void add_process(JobUsage& job, const Process& process) {
    job.uid = !job.processes || job.uid == process.uid ? process.uid : std::nullopt;
    add_to(job.processes, 1);
    add_to(job.pinned_bytes, process.pinned_bytes);
    if (process.pinned_bytes && process.memlock_bytes && !process.may_exceed_memlock) {
        const std::uint64_t percent =
            *process.memlock_bytes == 0 ? 100 : 100 * *process.pinned_bytes / *process.memlock_bytes;
        job.memlock_percent = std::max(job.memlock_percent.value_or(0), percent);
    }
}

void add_beyond_objects(JobUsage& job, const Sample& sample, const Past& past) {
    job.traffic = found_or_empty(found_or_empty(past.jobs, *job.cgroup).traffic, job.device->index);
    for (const auto& [device, charge] : found_or_empty(sample.charges, *job.cgroup).or_empty()) {
        if (device.name == job.device->name &&
            device.index.value_or(job.device->index) == job.device->index) {
            job.charge = charge;
        }
    }
}

}  // namespace

std::vector<JobUsage> jobs(const Sample& sample, const Past& past) {
    std::map<std::tuple<std::string, bool, bool, Job, DeviceIndex>, JobUsage> usages;
    for (const Usage& usage : processes(sample)) {
        const std::string& module = usage.owner->kernel_module;
        const Process* process = text::process_of(*usage.owner, *usage.processes);
        const std::optional<Job> known = process != nullptr ? process->job : std::nullopt;
        JobUsage& job = usages[{module, !known, known && known->name.starts_with('/'), known.value_or(Job()),
                                usage.device->index}];
        job.device = usage.device;
        if (known) {
            job.name = known->name;
            job.cgroup = known->cgroup;
        } else if (!module.empty()) {
            job.name = '[' + module + ']';
        }
        for (const auto count : {&ObjectCounts::qps, &ObjectCounts::qps_in_error, &ObjectCounts::mrs,
                                 &ObjectCounts::mr_bytes, &ObjectCounts::cm_ids}) {
            add_to(job.*count, usage.*count);
        }
        if (process != nullptr) {
            add_process(job, *process);
        }
    }
    for (auto& [key, job] : usages) {
        if (job.cgroup) {
            add_beyond_objects(job, sample, past);
        }
    }
    return values_of(std::move(usages));
}

}  // namespace rdmafs::model
