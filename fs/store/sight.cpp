#include "fs/store/sight.hpp"

#include "formatters/job_names.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::store {

std::vector<RecordedJob> jobs_in_sight(const Records& records, const Calendar& calendar, const Sight& sight,
                                       Tick since) {
    const auto newest = records.at_or_before(Kind::job);
    std::vector<RecordedJob> jobs;
    for (Record& record : records.all(Kind::job, newest ? std::min(since, newest->last) : since)) {
        auto run = unpack<JobRun>(record.data);
        record.last = run.to ? record.last : std::max(record.last, calendar.end());
        run.from = calendar.time_of(record.first);
        run.to = run.to ? std::optional(calendar.time_of(record.last)) : std::nullopt;
        const auto& tenant = sight.settings.cgroup;
        if (record.last >= since && sight.settings.admits(run.device) &&
            (!tenant || (run.cgroup && text::is_within(*run.cgroup, *tenant)))) {
            jobs.push_back({std::move(record), sight.hides_owners ? run.without_owner() : run});
        }
        sight.on_progress();
    }
    sort_by(jobs, [](const RecordedJob& each) { return std::tie(each.record.first, each.record.id); });
    return jobs;
}

}  // namespace rdmafs::store
