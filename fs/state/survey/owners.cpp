#include "fs/state/survey/owners.hpp"

namespace rdmafs::survey {

Processes look_up(Probe& probe, const std::set<ThreadId>& threads, ProcessDetail detail) {
    const FileTree& proc = *probe.environment.host.proc;
    const bool hidden = !threads.empty() && !probe.environment.settings.show_owners && hides_processes(proc);
    return find_processes(proc, threads, hidden ? ProcessDetail::pid : detail);
}

const Process* process(View& view, const Owner& owner) {
    if (!owner.thread) {
        return nullptr;
    }
    const ThreadId thread = *owner.thread;
    return text::process_of(
        owner, view.ask({nullptr, "thread " + std::to_string(raw(thread)), Lane::callers},
                        [thread](Probe& probe) { return look_up(probe, {thread}, ProcessDetail::name); }));
}

}  // namespace rdmafs::survey
