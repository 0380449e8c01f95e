#include "netlink/devices.hpp"

#include <algorithm>
#include <map>

#include "netlink/posix/error.hpp"
#include "netlink/session.hpp"

namespace rdmafs::netlink {
namespace {

// The kernel sends the highest port number. A switch has port 0 alone.
std::vector<PortNumber> ports_up_to(PortNumber highest, std::optional<NodeType> type) {
    constexpr std::uint32_t implausible = 1U << 16U;
    if (raw(highest) >= implausible) {
        throw_malformed("a device claims too many ports");
    }
    std::vector<PortNumber> ports;
    for (std::uint32_t number = type == NodeType::ib_switch ? 0 : 1; number <= raw(highest); ++number) {
        ports.push_back(PortNumber{number});
    }
    return ports;
}

Device decode_device(const Attributes& reply) {
    Device device{
        .index = reply.required<DeviceIndex>(Attr::dev_index),
        .name = reply.required_text(Attr::dev_name),
        .capabilities = reply.get<std::uint64_t>(Attr::cap_flags),
        .firmware = reply.text(Attr::fw_version),
        .node_guid = reply.get<Guid>(Attr::node_guid),
        .system_image_guid = reply.get<Guid>(Attr::sys_image_guid),
        .node_type = reply.get<NodeType>(Attr::dev_node_type),
        .adaptive_moderation = reply.get<Switch>(Attr::dev_dim),
        .protocol = reply.text(Attr::dev_protocol),
        .name_assign_type = reply.get<NameAssignType>(Attr::name_assign_type),
        .type = reply.get<DeviceType>(Attr::dev_type),
        .parent_name = reply.text(Attr::parent_name),
    };
    if (const auto highest = reply.get<PortNumber>(Attr::port_index)) {
        device.ports = ports_up_to(*highest, device.node_type);
    }
    // An empty version is left out of an otherwise full reply; sysfs shows it as an empty line.
    if (device.node_guid && !device.firmware) {
        device.firmware.emplace();
    }
    return device;
}

std::map<DeviceIndex, Device> dump_devices(Session& session) {
    std::map<DeviceIndex, Device> devices;
    auto dump = session.dump(Message(Command::get));
    while (const auto payload = dump.next()) {
        Device device = decode_device(Attributes(*payload));
        devices.try_emplace(device.index, std::move(device));
    }
    return devices;
}

// With drivers' own QPs, as in the QP table.
Counters summary_of(Session& session, DeviceIndex device, Attr figure) {
    return session.ask(Message(Command::res_get, device).put(Attr::driver_details, Switch::on),
                       [&](const Attributes& reply) {
                           Counters counts;
                           reply.each(
                               Attr::res_summary, Attr::res_summary_entry, [&](const Attributes& entry) {
                                   if (figure == Attr::res_summary_entry_curr || entry.has(figure)) {
                                       counts.push_back({entry.required_text(Attr::res_summary_entry_name),
                                                         entry.required<std::uint64_t>(figure)});
                                   }
                               });
                           counts.shrink_to_fit();
                           return counts;
                       });
}

}  // namespace

// A dump skips a device only when one that it has already sent is removed. So if the next dump
// still has all of them, nothing was skipped.
std::vector<Device> query_devices(Session& session) {
    constexpr int max_dumps = 64;
    auto earlier = dump_devices(session);
    for (int dumps = 1; dumps < max_dumps; ++dumps) {
        auto later = dump_devices(session);
        if (std::ranges::all_of(earlier, [&](const auto& each) { return later.contains(each.first); })) {
            return values_of(std::move(later));
        }
        earlier = std::move(later);
    }
    throw Error(EAGAIN, "devices are being removed faster than they can be listed");
}

std::string query_device_name(Session& session, DeviceIndex device) try {
    return session.ask(Message(Command::get, device),
                       [](const Attributes& reply) { return reply.required_text(Attr::dev_name); });
} catch (const Error& error) {
    throw error.code() == EINVAL ? Error::device_removed() : error;
}

// Never by dump: a port that fails ends a dump as a success.
Port query_port(Session& session, PortId port) {
    return session.ask(Message(Command::port_get, port), [](const Attributes& reply) {
        return Port{
            .state = reply.get<PortState>(Attr::port_state),
            .physical_state = reply.get<PhysicalState>(Attr::port_phys_state),
            .netdev = reply.text(Attr::ndev_name),
            .netdev_index = reply.get<InterfaceIndex>(Attr::ndev_index),
            .capabilities = reply.get<std::uint64_t>(Attr::cap_flags),
            .subnet_prefix = reply.get<Guid>(Attr::subnet_prefix),
            .lid = reply.get<std::uint32_t>(Attr::lid),
            .sm_lid = reply.get<std::uint32_t>(Attr::sm_lid),
            .lid_mask_count = reply.get<std::uint8_t>(Attr::lmc),
        };
    });
}

Counters query_summary(Session& session, DeviceIndex device) {
    return summary_of(session, device, Attr::res_summary_entry_curr);
}

Counters query_maxima(Session& session, DeviceIndex device) {
    return summary_of(session, device, Attr::res_summary_entry_max);
}

SystemSettings query_system(Session& session) {
    return session.ask_if_offered({EINVAL}, Message(Command::sys_get), [](const Attributes& reply) {
        return SystemSettings{
            .netns_mode = reply.get<NetnsMode>(Attr::sys_netns_mode),
            .copy_on_fork = reply.get<Switch>(Attr::sys_copy_on_fork),
            .privileged_qkey_mode = reply.get<Switch>(Attr::sys_privileged_qkey_mode),
            .monitor_mode = reply.get<Switch>(Attr::sys_monitor_mode),
        };
    });
}

}  // namespace rdmafs::netlink
