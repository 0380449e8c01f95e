#include "fs/tree/controls.hpp"

#include "formatters/commands.hpp"
#include "formatters/parse.hpp"
#include "fs/state/source/netlink.hpp"
#include "fs/tree/declare.hpp"
#include "netlink/controls.hpp"

namespace rdmafs::tree::control {
namespace {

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

}  // namespace

void set_counter_mode(View& view, const Place& place, std::string_view written) {
    const AutoMask mask = text::parse_counter_mode(written);
    command(view, place,
            [mask](Probe& probe, PortId port) { netlink::set_auto_mode(probe.rdma, port, mask); });
    // The kernel offers no way to ask a driver whether it can bind.
    if (mask != AutoMask::off) {
        constexpr const char* caveat =
            ": auto mode binds only user QPs that are created from now on, and the kernel accepts it even "
            "from a driver that never binds (all but mlx5); then qp_counters/ stays empty";
        view.state.journal.log(Severity::notice, device_at(view, place).name + caveat);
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
    command(view, place, [path = place.path, bytes = std::move(bytes)](Probe& probe, PortId port) {
        // A write cannot be taken back, so the name is checked before as well as after.
        const Device present{port.device, netlink::query_device_name(probe.rdma, port.device)};
        probe.in_directory_of(present, [&](const std::string& directory) {
            probe.environment.host.sysfs->write(join_path(directory, path), bytes);
        });
    });
}

}  // namespace rdmafs::tree::control
