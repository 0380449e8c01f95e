#include "fs/tree/controls.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include "formatters/commands.hpp"
#include "formatters/parse.hpp"
#include "fs/state/host/procfs.hpp"
#include "fs/state/netlink_sources.hpp"
#include "fs/tree/declare.hpp"
#include "netlink/controls.hpp"

namespace rdmafs::tree::control {
namespace {

constexpr std::size_t max_write = 4096;

// Carries out one change, in the device's lane for them, and outdates what was known about the device.
template <class Change>
void command(View& view, const Place& place, Change change) {
    const Device& device = device_at(view, place);
    view.ask({&device, "writing " + place.path, Lane::control, Keep::command},
             [change = std::move(change), port = PortId{device.index, place.port}](Probe& probe) {
                 change(probe, port);
                 return true;
             });
}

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

void set_counter_mode(View& view, const Place& place, std::string_view written) {
    const AutoMask mask = text::parse_counter_mode(written);
    command(view, place,
            [mask](Probe& probe, PortId port) { netlink::set_auto_mode(probe.rdma, port, mask); });
    // The kernel offers no way to ask a driver whether it can bind.
    if (mask != AutoMask::off) {
        view.state.journal.log(
            Severity::notice,
            device_at(view, place).name +
                ": auto mode binds only user QPs that are created from now on, and the kernel accepts it "
                "even "
                "from a driver that never binds (all but mlx5); then qp_counters/ stays empty");
    }
}

void change_binding(View& view, const Place& place, std::string_view written) {
    command(view, place, [binding = text::parse_binding(written)](Probe& probe, PortId port) {
        if (binding.verb == text::BindingCommand::Verb::bind) {
            netlink::bind_qp(probe.rdma, port, binding.qp, binding.counter);
        } else {
            netlink::unbind_qp(probe.rdma, port, binding.qp, binding.counter);
        }
    });
}

void switch_optional_counter(View& view, const Place& place, std::string_view written) {
    command(view, place, [state = text::parse_switch(written), name = place.name](Probe& probe, PortId port) {
        netlink::set_optional_counter(probe.rdma, port, name, state);
    });
}

void write_sysfs(View& view, const Place& place, std::string_view written) {
    // A description is any bytes. A number may come with the usual clutter, which sysfs would refuse.
    std::string bytes(place.path == "node_desc" ? written : text::trimmed(written));
    if (bytes.empty()) {
        throw Error(EINVAL, "there is no value");
    }
    command(view, place,
            [&device = device_at(view, place), path = place.path, bytes = std::move(bytes)](Probe& probe,
                                                                                            PortId port) {
                // A write cannot be taken back, so the name is checked before as well as after.
                const Device present{device.index, netlink::query_device_name(probe.rdma, port.device)};
                probe.in_directory_of(present, [&](const std::string& directory) {
                    probe.environment.host.sysfs->write(join_path(directory, path), bytes);
                });
            });
}

}  // namespace rdmafs::tree::control
