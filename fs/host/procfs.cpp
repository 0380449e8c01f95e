#include "fs/host/procfs.hpp"

#include <fmt/format.h>
#include <linux/capability.h>

#include <map>

#include "formatters/parse.hpp"
#include "fs/host/cgroups.hpp"

namespace rdmafs {
namespace {

// The process chooses the first line of its status, but the kernel escapes any newline in that.
std::string status_field(const std::string& status, std::string_view name) {
    const std::string key = fmt::format("\n{}:", name);
    const std::size_t at = status.find(key);
    if (at == std::string::npos) {
        return {};
    }
    const std::string_view rest = std::string_view(status).substr(at + key.size());
    return std::string(text::trimmed(rest.substr(0, rest.find('\n'))));
}

// By the controllers of each hierarchy, which for version 2 are "".
std::map<std::string_view, std::string_view> cgroups_in(std::string_view file) {
    std::map<std::string_view, std::string_view> paths;
    for (const std::string_view line : text::split(file, '\n')) {
        const std::size_t first = line.find(':');
        const std::size_t second = line.find(':', first + 1);
        if (first != std::string_view::npos && second != std::string_view::npos) {
            paths[line.substr(first + 1, second - first - 1)] = line.substr(second + 1);
        }
    }
    return paths;
}

struct CgroupPlace {
    std::string controllers;
    std::string cgroup;
};

// Where both versions are mounted, Slurm and Kubernetes name the job in version 1's controllers.
std::optional<CgroupPlace> cgroup_place_of(const FileTree& proc, std::uint32_t id) {
    const std::string file = proc.try_read(fmt::format("{}/cgroup", id)).value_or("");
    const auto paths = cgroups_in(file);
    // A resource controller can stop at a slice, where systemd's own hierarchy goes on to the unit.
    std::optional<CgroupPlace> best;
    for (const char* controller : {"cpuset", "memory", "freezer", "", "name=systemd"}) {
        const auto found = paths.find(controller);
        const std::string name = best ? text::job_in(best->cgroup).name : "";
        if (found != paths.end() && (!best || ((name == best->cgroup || name.starts_with("unit:")) &&
                                               text::is_within(found->second, best->cgroup)))) {
            best = CgroupPlace{controller, std::string(found->second)};
        }
    }
    return best || paths.empty() ? best : CgroupPlace{"", "/"};
}

std::optional<std::uint64_t> first_number(std::string_view fields) {
    fields = text::trimmed(fields);
    const std::string_view first = fields.substr(0, fields.find_first_of(" \t"));
    return first == "unlimited" ? unlimited : text::parse_number(first);
}

// The soft one.
std::optional<std::uint64_t> memlock_limit(std::string_view limits) {
    constexpr std::string_view name = "Max locked memory";
    const std::size_t at = limits.find(name);
    return at == std::string_view::npos ? std::nullopt : first_number(limits.substr(at + name.size()));
}

// A fixed inode number since Linux 3.8.
constexpr std::string_view initial_user_namespace = "user:[4026531837]";
constexpr std::uint64_t every_uid = UINT32_MAX;

// Nothing where we may not trace the thread, as without CAP_SYS_PTRACE.
std::optional<std::string> user_namespace_of(const FileTree& proc, ThreadId thread) {
    const std::string target = proc.follow(fmt::format("{}/ns/user", raw(thread))).value_or("");
    const std::string_view name = last_component(target);
    return name.starts_with("user:") ? std::optional<std::string>(name) : std::nullopt;
}

// How many uids the thread's user namespace has. A line of the map ends with a count.
std::uint64_t uids_of(const FileTree& proc, ThreadId thread) {
    const auto map = proc.try_read(fmt::format("{}/uid_map", raw(thread)));
    std::uint64_t count = map ? 0 : every_uid;
    for (const std::string_view line : text::split(map ? std::string_view(*map) : "", '\n')) {
        count += text::parse_number(line.substr(line.rfind(' ') + 1)).value_or(0);
    }
    return count;
}

bool has_effective(const std::string& status, unsigned capability) {
    return (text::parse_number("0x" + status_field(status, "CapEff")).value_or(0) >> capability & 1U) != 0;
}

// As is_capable(), for a daemon that may have no capability itself. Where the namespace is hidden, one that
// has every uid passes for the initial one; making such a namespace takes CAP_SETUID on the host.
bool seems_capable(const FileTree& proc, ThreadId thread, const std::string& status, unsigned capability) {
    if (!has_effective(status, capability)) {
        return false;
    }
    const auto user_namespace = user_namespace_of(proc, thread);
    return user_namespace ? user_namespace == initial_user_namespace : uids_of(proc, thread) == every_uid;
}

// `status` is that of any of its threads.
Process describe(const FileTree& proc, const FileTree& cgroups, ProcessId pid, const std::string& status,
                 ProcessDetail detail) {
    Process process{pid};
    if (detail >= ProcessDetail::name) {
        process.comm = proc.try_read(fmt::format("{}/comm", raw(pid)));
    }
    if (process.comm && process.comm->ends_with('\n')) {
        process.comm->pop_back();
    }
    if (detail >= ProcessDetail::job) {
        if (const auto place = cgroup_place_of(proc, raw(pid))) {
            process.cgroup = place->cgroup;
            process.job = text::job_in(place->cgroup, makers_in(cgroups, place->controllers));
        }
        process.uid = first_number(status_field(status, "Uid"));
    }
    if (detail >= ProcessDetail::memory) {
        if (const auto kibibytes = first_number(status_field(status, "VmPin"))) {
            process.pinned_bytes = *kibibytes * 1024;
        }
        process.may_exceed_memlock = seems_capable(proc, ThreadId{raw(pid)}, status, CAP_IPC_LOCK);
        process.memlock_bytes = memlock_limit(proc.try_read(fmt::format("{}/limits", raw(pid))).value_or(""));
    }
    return process;
}

}  // namespace

bool hides_processes(const FileTree& proc) {
    const auto mounts = proc.try_read("self/mounts");
    bool hidden = !mounts;
    for (const std::string_view line : text::split(mounts ? std::string_view(*mounts) : "", '\n')) {
        const auto fields = text::split(line, ' ');
        if (fields.size() > 3 && fields[1] == "/proc" && fields[2] == "proc") {
            hidden = fields[3].find("hidepid=") != std::string_view::npos;  // shown only when it is on
        }
    }
    return hidden;
}

Processes find_processes(const FileTree& proc, const FileTree& cgroups, const std::set<ThreadId>& threads,
                         ProcessDetail detail, const std::function<void()>& note_progress) {
    std::map<ProcessId, Process> described;
    Processes processes;
    for (const ThreadId thread : threads) {
        note_progress();
        const auto status = proc.try_read(fmt::format("{}/status", raw(thread)));
        if (const auto group = text::parse_number(status_field(status.value_or(""), "Tgid"))) {
            const ProcessId pid{static_cast<std::uint32_t>(*group)};
            if (!described.contains(pid)) {
                described[pid] = describe(proc, cgroups, pid, status.value_or(""), detail);
            }
            processes[thread] = described[pid];
        }
    }
    return processes;
}

bool is_in_cgroup(const FileTree& proc, ThreadId thread, std::string_view cgroup) {
    const auto own = cgroup_place_of(proc, raw(thread));
    return own && text::is_within(own->cgroup, cgroup);
}

// The uid map would not do: a child namespace can have a full one.
bool is_capable(const FileTree& proc, ThreadId thread, unsigned capability) {
    return has_effective(proc.try_read(fmt::format("{}/status", raw(thread))).value_or(""), capability) &&
           user_namespace_of(proc, thread) == initial_user_namespace;
}

// Containers share uids with each other, and the root of one can take any uid. So a container is known by
// its cgroup, unless it has only one uid to use or no cgroup of its own.
Tenant tenant_of(const FileTree& proc, const FileTree& cgroups, ThreadId thread, uid_t user) {
    const std::string status = proc.try_read(fmt::format("{}/status", raw(thread))).value_or("");
    const CgroupPlace place = cgroup_place_of(proc, raw(thread)).value_or(CgroupPlace{"", "/"});
    const CgroupMakers makers = makers_in(cgroups, place.controllers);
    const Job job = text::job_in(place.cgroup, makers);
    const std::uint64_t uids = uids_of(proc, thread);
    const bool is_contained = uids != every_uid ||
                              status_field(status, "NSpid").find('\t') != std::string::npos ||
                              job.name.starts_with("pod:") || job.name.starts_with("container:");

    Tenant tenant{.user = user, .is_administrator = seems_capable(proc, thread, status, CAP_SYS_ADMIN)};
    if (is_contained) {
        tenant.cgroup =
            job.name == job.cgroup ? std::string(text::roots_part_of(job.cgroup, makers)) : job.cgroup;
        tenant.user = uids == 1 || tenant.cgroup == "/" ? tenant.user : std::nullopt;
    }
    return tenant;
}

}  // namespace rdmafs
