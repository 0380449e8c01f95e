#include "formatters/job_names.hpp"

#include <algorithm>
#include <optional>

#include "formatters/parse.hpp"
#include "formatters/paths.hpp"

namespace rdmafs::text {
namespace {

using Name = std::optional<std::string>;

constexpr std::string_view hex_digits = "0123456789abcdef";

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// Empty unless the text begins and ends so.
std::string_view within(std::string_view prefix, std::string_view text, std::string_view suffix = {}) {
    const std::size_t around = prefix.size() + suffix.size();
    return text.size() > around && text.starts_with(prefix) && text.ends_with(suffix)
               ? text.substr(prefix.size(), text.size() - around)
               : std::string_view();
}

Name numbered(const char* scheduler, std::string_view id) {
    return id.find_first_of("0123456789") == 0 ? Name(scheduler + std::string(id)) : Name();
}

// The uid whose own systemd is given this cgroup.
std::optional<std::uint64_t> manager_of(std::string_view cgroup) {
    return parse_number(within("user@", last_component(cgroup), ".service"));
}

// Each is given one component, and the path above it.

// Version 1 has slurm[_NODE]/uid_U/job_J, and version 2 [NODE_]slurmstepd.scope/job_J. Since Slurm 26.05,
// the last part of that can be an opaque id.
Name slurm_job(std::string_view above, std::string_view step) {
    const Name job = numbered("slurm:", within("job_", step));
    if (above.ends_with("slurmstepd.scope")) {
        return job || step == "system" ? job : "slurm:" + std::string(step);
    }
    return last_component(above).starts_with("uid_") &&
                   last_component(parent_path(above)).starts_with("slurm")
               ? job
               : Name();
}

// Version 1 has PREFIX.service/jobid/ID, where the prefix is a setting. Version 2 has
// pbs_jobs.service/jobs/ID.
Name pbs_job(std::string_view above, std::string_view step) {
    return above.ends_with(".service/jobid") || above.ends_with("/pbs_jobs.service/jobs")
               ? numbered("pbs:", step)
               : Name();
}

// lsf/CLUSTER/job.ID.*, where the rest is the node's own.
Name lsf_job(std::string_view above, std::string_view step) {
    const std::string_view rest = within("job.", step);
    return last_component(parent_path(above)) == "lsf" ? numbered("lsf:", rest.substr(0, rest.find('.')))
                                                       : Name();
}

// Under systemd the UID has underscores. That of a static pod has no dashes at all.
Name pod(std::string_view above, std::string_view step) {
    constexpr std::size_t shortest_uid = 32;
    const std::size_t at = step.substr(0, step.find(':')).rfind("pod");
    if (at == std::string_view::npos || (!has(above, "kubepods") && !has(step, "kubepods"))) {
        return std::nullopt;
    }
    const std::string_view rest = step.substr(at + 3);
    std::string uid(rest.substr(0, rest.find_first_not_of("0123456789abcdef-_")));
    std::ranges::replace(uid, '_', '-');
    return uid.size() >= shortest_uid ? Name("pod:" + uid) : Name();
}

// Every runtime ends the name with the container's id, as in docker/ID and libpod-ID.scope.
Name container(std::string_view /*above*/, std::string_view step) {
    constexpr std::size_t id_length = 64;
    constexpr std::string_view scope = ".scope";
    step.remove_suffix(step.ends_with(scope) ? scope.size() : 0);
    const std::string_view id = step.substr(step.find_last_not_of(hex_digits) + 1);
    return id.size() == id_length ? Name("container:" + std::string(id)) : Name();
}

Name unit(std::string_view /*above*/, std::string_view step) {
    return step.ends_with(".service") || step.ends_with(".scope") ? Name("unit:" + std::string(step))
                                                                  : Name();
}

// Flux alone does not run as root: its account's own systemd starts [imp-]shell-RANK-ID.service.
std::optional<Job> flux_job(std::string_view cgroup, std::string_view manager, const CgroupMakers& makers) {
    const auto uid = manager_of(manager);
    std::optional<Job> outermost;
    for (std::string_view path = cgroup; uid && path.size() > manager.size(); path = parent_path(path)) {
        const std::string_view step = last_component(path);
        const auto parts =
            split(within(step.starts_with("imp-") ? "imp-shell-" : "shell-", step, ".service"), '-');
        if (parts.size() == 2 && parse_number(parts[0]) && parts[1].starts_with('f') &&
            makers.is_flux(*uid)) {
            outermost = Job{"flux:" + std::string(parts[1]), std::string(path)};
        }
    }
    return outermost;
}

}  // namespace

// The path says where systemd lets a user in, even to a daemon whose user namespace hides the owners.
std::string_view roots_part_of(std::string_view cgroup, const CgroupMakers& makers) {
    std::string_view part = cgroup;
    for (std::string_view path = cgroup; !path.empty(); path = parent_path(path)) {
        part = manager_of(path) ? path : part;
    }
    while (!part.empty() && !makers.is_roots(part)) {
        part = parent_path(part);
    }
    return part.empty() ? "/" : part;
}

// The kind that says most comes first, since Slurm can run in a pod, and a pod is made of containers.
// Of one kind, the innermost counts.
Job job_in(std::string_view cgroup, const CgroupMakers& makers) {
    const std::string_view roots = roots_part_of(cgroup, makers);
    if (auto job = flux_job(cgroup, roots, makers)) {
        return std::move(*job);
    }
    for (const auto kind : {slurm_job, pbs_job, lsf_job, pod, container, unit}) {
        for (std::string_view path = roots; !path.empty(); path = parent_path(path)) {
            if (Name name = kind(parent_path(path), last_component(path))) {
                return {std::move(*name), std::string(path)};
            }
        }
    }
    return {std::string(cgroup), std::string(cgroup)};
}

bool is_within(std::string_view cgroup, std::string_view ancestor) {
    return cgroup.starts_with(ancestor) &&
           (ancestor == "/" || cgroup.size() == ancestor.size() || cgroup[ancestor.size()] == '/');
}

}  // namespace rdmafs::text
