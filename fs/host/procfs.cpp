#include "fs/host/procfs.hpp"

#include <fmt/format.h>
#include <linux/capability.h>

#include <map>

#include "formatters/parse.hpp"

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

// Where both versions are mounted, Slurm and Kubernetes name the job in version 1's controllers.
std::optional<std::string> job_cgroup(std::string_view file) {
    const auto paths = cgroups_in(file);
    // A resource controller can stop at a slice, where systemd's own hierarchy goes on to the unit.
    std::optional<std::string> best;
    for (const std::string_view controller : {"cpuset", "memory", "freezer", "", "name=systemd"}) {
        const auto found = paths.find(controller);
        const bool names_no_job = best && text::job_in(*best).name == *best;
        const bool ends_at_a_unit = best && text::job_in(*best).name.starts_with("unit:");
        if (found != paths.end() &&
            (!best || ((names_no_job || ends_at_a_unit) && text::is_within(found->second, *best)))) {
            best = found->second;
        }
    }
    return best || paths.empty() ? best : "/";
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

// `status` is that of any of its threads.
Process describe(const FileTree& proc, ProcessId pid, const std::string& status, ProcessDetail detail) {
    Process process{pid};
    if (detail != ProcessDetail::pid) {
        process.comm = proc.try_read(fmt::format("{}/comm", raw(pid)));
    }
    if (process.comm && process.comm->ends_with('\n')) {
        process.comm->pop_back();
    }
    if (detail >= ProcessDetail::job) {
        process.cgroup = job_cgroup(proc.try_read(fmt::format("{}/cgroup", raw(pid))).value_or(""));
        process.job = process.cgroup ? std::optional(text::job_in(*process.cgroup)) : std::nullopt;
    }
    if (detail >= ProcessDetail::memory) {
        process.uid = first_number(status_field(status, "Uid"));
        if (const auto kibibytes = first_number(status_field(status, "VmPin"))) {
            process.pinned_bytes = *kibibytes * 1024;
        }
        process.may_exceed_memlock = is_capable(proc, ThreadId{raw(pid)}, CAP_IPC_LOCK);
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

Processes find_processes(const FileTree& proc, const std::set<ThreadId>& threads, ProcessDetail detail,
                         const std::function<void()>& note_progress) {
    std::map<ProcessId, Process> described;
    Processes processes;
    for (const ThreadId thread : threads) {
        note_progress();
        const auto status = proc.try_read(fmt::format("{}/status", raw(thread)));
        if (const auto group = text::parse_number(status_field(status.value_or(""), "Tgid"))) {
            const ProcessId pid{static_cast<std::uint32_t>(*group)};
            if (!described.contains(pid)) {
                described[pid] = describe(proc, pid, status.value_or(""), detail);
            }
            processes[thread] = described[pid];
        }
    }
    return processes;
}

bool is_in_cgroup(const FileTree& proc, ThreadId thread, std::string_view cgroup) {
    const auto own = job_cgroup(proc.try_read(fmt::format("{}/cgroup", raw(thread))).value_or(""));
    return own && text::is_within(*own, cgroup);
}

bool is_capable(const FileTree& proc, ThreadId thread, unsigned capability) {
    // A fixed inode number since Linux 3.8. The uid map would not do: a child namespace can have a full one.
    constexpr std::string_view initial_namespace = "user:[4026531837]";
    const auto status = proc.try_read(fmt::format("{}/status", raw(thread)));
    const auto effective = text::parse_number("0x" + status_field(status.value_or(""), "CapEff"));
    const auto user_namespace = proc.follow(fmt::format("{}/ns/user", raw(thread)));
    return effective && (*effective >> capability & 1U) != 0 && user_namespace &&
           last_component(*user_namespace) == initial_namespace;
}

}  // namespace rdmafs
