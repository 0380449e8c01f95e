#pragma once

#include <unordered_map>

#include "formatters/table.hpp"

// From the thread that the kernel names as an object's owner to the process that people look for.
namespace rdmafs {

// The name and cgroup are absent where /proc would hide them.
struct Process {
    ProcessId pid{};
    std::optional<std::string> comm;
    std::optional<std::string> cgroup;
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

inline Cell owner_pid(const Owner& owner, const Processes& processes) {
    return of_process(owner, processes, &Process::pid);
}

inline Cell owner_name(const Owner& owner, const Processes& processes) {
    return owner.kernel_module.empty() ? of_process(owner, processes, &Process::comm)
                                       : Cell('[' + owner.kernel_module + ']');
}

}  // namespace text
}  // namespace rdmafs
