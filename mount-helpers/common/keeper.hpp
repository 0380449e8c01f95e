#pragma once

#include <functional>

#include "fs/collect/environment.hpp"
#include "fs/history/history.hpp"
#include "mount-helpers/common/serving_process.hpp"
#include "mount-helpers/common/succession.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {

// How long to wait before restarting a server after this many early deaths in a row; nothing to give up.
std::optional<Duration> restart_delay(unsigned early_deaths);

// Gives a new history the host's past events and its warnings.
void begin_history(History& history, const Environment& environment);

struct KeeperHooks {
    std::function<void()> ready;              // once, when the tree is first readable
    std::function<void()> in_server = [] {};  // in each new serving process, to close what is not its own
};

// For a mount that can be reloaded.
struct Succession {
    int listener = -1;
    int standard_error = -1;  // if the log goes there
    Terms terms;
    Predecessor* predecessor = nullptr;  // whose mount this is, until it is relieved
};

enum class KeeperEnd { ended, replaced };

// Holds the connection, so that the mount outlives any serving process, and keeps one answering.
// Returns when the tree has been unmounted, either process is told to stop, or another keeper has taken over.
// Throws if it has to give up.
KeeperEnd keep(const UniqueFd& connection, Environment& environment, History& history,
               const KeeperHooks& hooks, const Succession& succession = {});

}  // namespace rdmafs
