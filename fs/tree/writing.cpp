#include "fs/tree/writing.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include "formatters/parse.hpp"
#include "fs/host/procfs.hpp"
#include "fs/tree/declare.hpp"

namespace rdmafs::tree {
namespace {

constexpr std::size_t max_write = 4096;

bool has_capability(View& view, ThreadId thread, unsigned capability) {
    return view.ask({nullptr, "the writer's capabilities", Lane::callers, Keep::once},
                    [thread, capability](Probe& probe) {
                        return is_capable(*probe.environment.host.proc, thread, capability);
                    });
}

void authorise(View& view, const Node& file, const Caller& caller) {
    if (view.host().kind != Host::Kind::kernel) {
        if (caller.user != geteuid() && caller.user != 0) {
            throw Error(EPERM, "only the user who mounted a demo may write to it");
        }
    } else if (file.behaviour->privilege == Privilege::net_admin) {
        if (!has_capability(view, caller.thread, CAP_NET_ADMIN)) {
            throw Error(EPERM, "the writer lacks CAP_NET_ADMIN in the initial user namespace");
        }
    } else if (caller.user != geteuid() && !has_capability(view, caller.thread, CAP_DAC_OVERRIDE)) {
        throw Error(EPERM, "only root may write to this file");
    }
}

template <class Action>
void if_authorised(View& view, const Node& file, const Caller& caller, const Action& action) {
    const std::string subject = fmt::format("{}: write to {} by uid {}", device_at(view, file.place).name,
                                            file.place.path, caller.user);
    try {
        authorise(view, file, caller);
        action(subject);
    } catch (const Error& error) {
        view.state.journal.log(Severity::error, fmt::format("{} failed: {}", subject, error.what()));
        throw;
    }
}

}  // namespace

void authorise_opening(View& view, const Node& file, const Caller& caller) {
    if (!file.behaviour->store) {  // root gets this far, whatever the mode bits
        throw Error(EACCES, "the file is not writable");
    }
    if_authorised(view, file, caller, [](const std::string&) {});
}

void write(View& view, const Node& file, const Caller& caller, std::string_view written) {
    if_authorised(view, file, caller, [&](const std::string& subject) {
        if (written.size() > max_write) {
            throw Error(EINVAL, fmt::format("it is longer than {} bytes", max_write));
        }
        file.behaviour->store(view, file.place, written);
        view.state.journal.log(Severity::notice, fmt::format("{}: {}", subject, text::trimmed(written)));
    });
}

}  // namespace rdmafs::tree
