#pragma once

#include "fs/fuse/session_memory.hpp"
#include "fs/state/journal.hpp"
#include "fs/state/probe.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs::fuse {

struct ServerHooks {
    std::function<void()> ready;    // the tree is readable
    std::function<void()> stopped;  // the connection is closed; workers may still be stuck in a driver
    std::vector<int> stop_when_readable;
};

// Serves the tree on a mounted connection, until it is unmounted or told to stop. Returns once every
// worker has ended.
void serve(UniqueFd connection, Environment& environment, const Journal& journal, SessionMemory& memory,
           const ServerHooks& hooks);

}  // namespace rdmafs::fuse
