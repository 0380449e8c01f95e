#include "fs/host/demo/nldev.hpp"

#include <array>

#include "netlink/posix/error.hpp"

namespace rdmafs::sim {

using netlink::Attr;
using netlink::Command;
using netlink::Message;
using netlink::TableKind;

namespace {

constexpr Attr attribute_from_the_future{300};

const TableKind& kind_of(const Request& request) {
    for (const TableKind* kind : ResourceKinds::map([]<class Kind>() { return &Kind::kind; })) {
        const bool too_new = kind == &MrStatistics::kind && request.kernel.release < Release::v5_15;
        if (kind->command == request.command && !too_new &&
            (!kind->statistics_of || request.is_about(*kind->statistics_of))) {
            return *kind;
        }
    }
    refuse(EINVAL);
}

void put_row(const Request& request, const TableKind& kind, const Object& object, Message& reply) {
    if (kind.id != Attr::res_lqpn && request.kernel.release > Release::v4_18) {
        reply.put(kind.id, object.id);
    }
    (*object.fill)(reply, object.id);
    if (request.kernel.release == Release::future) {
        reply.put(attribute_from_the_future, std::string("unheard of"));
    }
}

Message describe_device(const Request& request, const Device& device) {
    const Release release = request.kernel.release;
    const rdmafs::Device& known = device.attributes;
    Message reply = request.begin_reply(device);
    if (release == Release::saved_sysfs) {
        return reply;
    }
    reply.put(Attr::port_index, static_cast<std::uint32_t>(device.ports.size()))
        .put(Attr::cap_flags, known.capabilities);
    reply.put(Attr::fw_version, known.firmware).put(Attr::node_guid, known.node_guid);
    reply.put(Attr::sys_image_guid, known.system_image_guid).put(Attr::dev_node_type, known.node_type);
    if (release >= Release::v5_4) {
        reply.put(Attr::dev_dim, known.adaptive_moderation).put(Attr::dev_protocol, known.protocol);
    }
    if (release >= Release::v6_12) {
        reply.put(Attr::name_assign_type, known.name_assign_type);
    }
    return reply;
}

Message describe_port(const Request& request) {
    Message reply = request.begin_reply(request.device());
    if (request.kernel.release == Release::saved_sysfs) {
        return reply;
    }
    const rdmafs::Port& port = request.port().attributes;
    reply.put(Attr::cap_flags, port.capabilities).put(Attr::subnet_prefix, port.subnet_prefix);
    reply.put(Attr::lid, port.lid).put(Attr::sm_lid, port.sm_lid).put(Attr::lmc, port.lid_mask_count);
    reply.put(Attr::port_state, port.state).put(Attr::port_phys_state, port.physical_state);
    return reply.put(Attr::ndev_index, port.netdev_index).put(Attr::ndev_name, port.netdev);
}

Message describe_system(const Request& request) {
    Message reply(Command::sys_get);
    reply.put(Attr::sys_netns_mode, NetnsMode::shared);
    if (request.kernel.release >= Release::v5_15) {
        reply.put(Attr::sys_copy_on_fork, Switch::on);
    }
    if (request.kernel.release >= Release::v6_12) {
        reply.put(Attr::sys_privileged_qkey_mode, Switch::off).put(Attr::sys_monitor_mode, Switch::on);
    }
    return reply;
}

Message summarise(const Request& request) {
    struct Entry {
        const char* name;
        Attr table;
        Release since;
    };
    constexpr std::array<Entry, 7> entries{{{"pd", Attr::res_pd, Release::v4_18},
                                            {"cq", Attr::res_cq, Release::v4_18},
                                            {"qp", Attr::res_qp, Release::v4_18},
                                            {"cm_id", Attr::res_cm_id, Release::v4_18},
                                            {"mr", Attr::res_mr, Release::v4_18},
                                            {"ctx", Attr::res_ctx, Release::v5_4},
                                            {"srq", Attr::res_srq, Release::v5_15}}};
    Device& device = request.device();
    Message reply = request.begin_reply(device);
    return reply.nest(Attr::res_summary, [&] {
        for (const Entry& entry : entries) {
            if (request.kernel.release >= entry.since) {
                reply.nest(Attr::res_summary_entry, [&] {
                    reply.put(Attr::res_summary_entry_name, std::string(entry.name));
                    reply.put(Attr::res_summary_entry_curr,
                              std::uint64_t{device.objects[entry.table].size()});
                });
            }
        }
    });
}

Device& device_with_fresh_rows(const Request& request, const TableKind& kind) {
    Device& device = request.device();
    if (kind.table == Attr::stat_counter) {
        device.objects[kind.table] = qp_counter_rows(request.kernel, device);
    }
    return device;
}

Message describe_object(const Request& request) {
    const TableKind& kind = kind_of(request);
    const Device& device = device_with_fresh_rows(request, kind);
    const auto id = request.attributes.get<std::uint32_t>(kind.id);
    const auto port = request.attributes.get<PortNumber>(Attr::port_index);
    if (!id || kind.asked_by_port != port.has_value() || request.kernel.release <= Release::v4_18) {
        refuse(EINVAL);
    }
    const Object* object = device.find(kind.table, *id);
    if (object == nullptr) {
        refuse(ENOENT);
    }
    if (port && object->port != *port) {
        refuse(EAGAIN);
    }
    Message reply = request.begin_reply(device);
    put_row(request, kind, *object, reply);
    return reply;
}

}  // namespace

void refuse(int code) {
    throw Error(code, "refused");
}

Device& Request::device() const {
    const auto index = attributes.get<DeviceIndex>(Attr::dev_index);
    Device* found = index ? kernel.find(*index) : nullptr;
    if (found == nullptr) {
        refuse(EINVAL);
    }
    return *found;
}

Port& Request::port() const {
    const std::uint32_t number = attributes.get<std::uint32_t>(Attr::port_index).value_or(0);
    if (number < 1 || number > device().ports.size()) {
        refuse(EINVAL);
    }
    return device().ports[number - 1];
}

bool Request::is_about(Attr resource) const {
    return attributes.get<std::uint32_t>(Attr::stat_res) == raw(resource);
}

Message Request::begin_reply(const Device& device) const {
    // As in Linux, a port is described under the device command's type.
    Message reply(command == Command::port_get ? Command::get : command, device.attributes.index);
    if (kernel.release == Release::future) {
        reply.put(attribute_from_the_future, std::uint8_t{1});
    }
    return reply.put(Attr::dev_name, device.attributes.name);
}

bool knows(Release release, Command command) {
    switch (command) {
        case Command::sys_get:
        case Command::stat_get:
        case Command::stat_set:
        case Command::stat_del: return release >= Release::v5_4;
        case Command::res_ctx_get:
        case Command::res_srq_get: return release >= Release::v5_15;
        case Command::stat_get_status: return release >= Release::v6_12;
        default: return true;
    }
}

Message answer(const Request& request) {
    switch (request.command) {
        case Command::get: return describe_device(request, request.device());
        case Command::port_get: return describe_port(request);
        case Command::sys_get: return describe_system(request);
        case Command::res_get: return summarise(request);
        case Command::stat_get:
            return request.attributes.has(Attr::stat_res) && !request.attributes.has(Attr::stat_mode)
                       ? describe_object(request)
                       : answer_statistics(request);
        case Command::stat_get_status:
        case Command::stat_set:
        case Command::stat_del: return answer_statistics(request);
        default: return describe_object(request);
    }
}

// Follows res_get_common_dumpit(), faults included: it resumes by position, and never gets past a row
// that is larger than a chunk.
std::optional<Message> next_chunk(const Request& request, std::size_t& position, std::size_t capacity) {
    if (request.command == Command::get) {
        const std::vector<Device>& devices = request.kernel.devices;
        return position < devices.size() ? std::optional(describe_device(request, devices[position++]))
                                         : std::nullopt;
    }
    const TableKind& kind = kind_of(request);
    Device& device = device_with_fresh_rows(request, kind);
    const std::vector<Object>& rows = device.objects[kind.table];
    if (position >= rows.size()) {
        return std::nullopt;
    }
    const auto port = request.attributes.get<PortNumber>(Attr::port_index);
    Message reply = request.begin_reply(device);
    return reply.nest(kind.table, [&] {
        for (; position < rows.size(); ++position) {
            const std::size_t size_before = reply.size();
            if (!port || rows[position].port == *port) {
                reply.nest(kind.entry, [&] { put_row(request, kind, rows[position], reply); });
            }
            if (reply.size() > capacity) {
                reply.truncate(size_before);
                return;
            }
        }
    });
}

}  // namespace rdmafs::sim
