#pragma once

#include <unordered_map>

#include "formatters/job_names.hpp"
#include "formatters/table.hpp"

// From the thread that the kernel names as an object's owner to the process that people look for.
namespace rdmafs {

inline constexpr std::uint64_t unlimited = UINT64_MAX;

// All but the pid is absent where /proc would hide it.
struct Process {
    ProcessId pid{};
    std::optional<std::string> comm;
    std::optional<std::string> cgroup;
    std::optional<Job> job;
    std::optional<std::uint64_t> uid;
    std::optional<std::uint64_t> pinned_bytes;
    std::optional<std::uint64_t> memlock_bytes;
    bool may_exceed_memlock = false;
};

// By the thread ids that the kernel reports. A thread that has gone has no entry.
using Processes = std::unordered_map<ThreadId, Process>;

namespace text {

inline const Process* process_of(const Owner& owner, const Processes& processes) {
    const auto found = owner.thread ? processes.find(*owner.thread) : processes.end();
    return found == processes.end() ? nullptr : &found->second;
}

template <class Field>
Cell of_process(const Owner& owner, const Processes& processes, Field Process::*field) {
    const Process* process = process_of(owner, processes);
    return process != nullptr ? Cell(process->*field) : Cell();
}

inline Cell owner_name(const Owner& owner, const Processes& processes) {
    return owner.kernel_module.empty() ? of_process(owner, processes, &Process::comm)
                                       : Cell('[' + owner.kernel_module + ']');
}

inline Cell owner_job(const Owner& owner, const Processes& processes) {
    const Process* process = process_of(owner, processes);
    if (!owner.kernel_module.empty()) {
        return owner_name(owner, processes);
    }
    return process != nullptr && process->job ? Cell(process->job->name) : Cell();
}

}  // namespace text
}  // namespace rdmafs
