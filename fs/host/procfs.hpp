#pragma once

#include <functional>
#include <set>

#include "formatters/owners.hpp"
#include "fs/host/file_tree.hpp"

namespace rdmafs {

// Whether /proc keeps users from seeing each other's processes.
bool hides_processes(const FileTree& proc);

// Each includes those before it.
enum class ProcessDetail { pid, name, job, memory };

// Reads /proc once for each thread, and once for each process.
Processes find_processes(
    const FileTree& proc, const std::set<ThreadId>& threads, ProcessDetail detail,
    const std::function<void()>& note_progress = [] {});

// Or in one below it. Of version 1's hierarchies, the one that names its job counts.
bool is_in_cgroup(const FileTree& proc, ThreadId thread, std::string_view cgroup);

// Whether the thread has the capability in the initial user namespace, the only one that RDMA heeds.
bool is_capable(const FileTree& proc, ThreadId thread, unsigned capability);

}  // namespace rdmafs
