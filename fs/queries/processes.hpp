#pragma once

#include "fs/host/procfs.hpp"
#include "fs/queries/host_access.hpp"

// The queries that /proc answers.
namespace rdmafs::query {

// The processes behind the threads that own objects. It tells no more than `hidepid` and the options allow.
struct Owners {
    using Answer = Processes;
    static constexpr const cache::Lane& lane = lanes::processes;
    std::set<ThreadId> threads;
    ProcessDetail detail;
    auto operator<=>(const Owners&) const = default;
    static std::string topic() { return "the objects' owners"; }
    Answer run(HostAccess& host) const {
        const bool hidden = !host.environment.settings.show_owners && hides_processes(host.proc());
        return find_processes(host.proc(), threads, hidden ? ProcessDetail::pid : detail,
                              [&] { host.progress().note(); });
    }
};

struct IsCapable {
    using Answer = bool;
    static constexpr const cache::Lane& lane = lanes::callers;
    static constexpr Reuse reuse = Reuse::never;
    ThreadId thread;
    unsigned capability;
    auto operator<=>(const IsCapable&) const = default;
    static std::string topic() { return "the writer's capabilities"; }
    Answer run(HostAccess& host) const { return is_capable(host.proc(), thread, capability); }
};

}  // namespace rdmafs::query
