#include "formatters/job_names.hpp"

#include <algorithm>
#include <optional>

namespace rdmafs::text {
namespace {

using Name = std::optional<std::string>;

constexpr std::string_view hex_digits = "0123456789abcdef";

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// Each is given one component, and the path above it.

// Newer versions of Slurm name a job by an opaque id, straight below their scope.
Name slurm_job(std::string_view above, std::string_view step) {
    constexpr std::string_view prefix = "job_";
    if (has(above, "slurm") && step.starts_with(prefix) && step.size() > prefix.size()) {
        return "slurm:" + std::string(step.substr(prefix.size()));
    }
    return above.ends_with("slurmstepd.scope") && step != "system" ? Name("slurm:" + std::string(step))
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

}  // namespace

// The kind that says most comes first, since Slurm can run in a pod, and a pod is made of containers.
// Of one kind, the innermost counts: a user's services lie within user@.service.
Job job_in(std::string_view cgroup) {
    for (const auto kind : {slurm_job, pod, container, unit}) {
        for (std::string_view path = cgroup; has(path, "/");) {
            const std::string_view above = path.substr(0, path.rfind('/'));
            if (Name name = kind(above, path.substr(above.size() + 1))) {
                return {std::move(*name), std::string(path)};
            }
            path = above;
        }
    }
    return {std::string(cgroup), std::string(cgroup)};
}

bool is_within(std::string_view cgroup, std::string_view ancestor) {
    return cgroup.starts_with(ancestor) &&
           (ancestor == "/" || cgroup.size() == ancestor.size() || cgroup[ancestor.size()] == '/');
}

}  // namespace rdmafs::text
