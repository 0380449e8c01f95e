#pragma once

#include <set>
#include <span>

#include "fs/host/procfs.hpp"
#include "fs/state/view.hpp"

// Finds the processes that own the kernel's objects.
namespace rdmafs::survey {

template <class Object>
void add_owners(std::set<ThreadId>& threads, std::span<const Object> objects) {
    for (const Object& object : objects) {
        if (object.owner.thread) {
            threads.insert(*object.owner.thread);
        }
    }
}

// On a worker. Tells no more than `hidepid` and the options allow.
Processes look_up(Probe& probe, const std::set<ThreadId>& threads, ProcessDetail detail);

// The same for one owner, through the cache; nullptr if it has gone.
const Process* process(View& view, const Owner& owner);

}  // namespace rdmafs::survey
