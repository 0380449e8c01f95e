#include "fs/host/demo/nldev.hpp"

#include "netlink/posix/error.hpp"

namespace rdmafs::sim {

using netlink::Attr;
using netlink::Command;
using netlink::Message;
using netlink::ObjectKind;

namespace {

const ObjectKind& kind_of(const Question& question) {
    for (const ObjectKind* kind : ResourceKinds::map([]<class Kind>() { return &Kind::kind; })) {
        if (kind->command == question.command &&
            (!kind->statistics_of || question.is_about(*kind->statistics_of))) {
            return *kind;
        }
    }
    refuse(EINVAL);
}

void put_row(const ObjectKind& kind, const Object& object, Message& reply) {
    if (kind.id != Attr::res_lqpn) {
        reply.put(kind.id, object.id);
    }
    (*object.fill)(reply, object.id);
}

Message describe_device(const Question& question, const Device& device) {
    const rdmafs::Device& known = device.attributes;
    Message reply = question.begin_reply(device);
    reply.put(Attr::port_index, static_cast<std::uint32_t>(device.ports.size()))
        .put(Attr::cap_flags, known.capabilities);
    reply.put(Attr::fw_version, known.firmware).put(Attr::node_guid, known.node_guid);
    reply.put(Attr::sys_image_guid, known.system_image_guid).put(Attr::dev_node_type, known.node_type);
    reply.put(Attr::dev_dim, known.adaptive_moderation).put(Attr::dev_protocol, known.protocol);
    return reply.put(Attr::name_assign_type, known.name_assign_type);
}

Message describe_port(const Question& question) {
    Message reply = question.begin_reply(question.device());
    const rdmafs::Port& port = question.port().attributes;
    reply.put(Attr::cap_flags, port.capabilities).put(Attr::subnet_prefix, port.subnet_prefix);
    reply.put(Attr::lid, port.lid).put(Attr::sm_lid, port.sm_lid).put(Attr::lmc, port.lid_mask_count);
    reply.put(Attr::port_state, port.state).put(Attr::port_phys_state, port.physical_state);
    return reply.put(Attr::ndev_index, port.netdev_index).put(Attr::ndev_name, port.netdev);
}

Message describe_system() {
    Message reply(Command::sys_get);
    reply.put(Attr::sys_netns_mode, NetnsMode::shared).put(Attr::sys_copy_on_fork, Switch::on);
    return reply.put(Attr::sys_privileged_qkey_mode, Switch::off).put(Attr::sys_monitor_mode, Switch::on);
}

Message summarise(const Question& question) {
    Device& device = question.device();
    Message reply = question.begin_reply(device);
    const auto count = [&](const std::string& name, std::uint64_t objects) {
        reply.nest(Attr::res_summary_entry, [&] {
            reply.put(Attr::res_summary_entry_name, name);
            reply.put(Attr::res_summary_entry_curr, objects);
            reply.put(Attr::res_summary_entry_max, value_of(device.maxima, name));
        });
    };
    return reply.nest(Attr::res_summary, [&] {
        count("pd", device.objects[Attr::res_pd].size());
        count("cq", device.objects[Attr::res_cq].size());
        count("qp", device.objects[Attr::res_qp].size());
        count("cm_id", device.objects[Attr::res_cm_id].size());
        count("mr", device.objects[Attr::res_mr].size());
        count("ctx", device.objects[Attr::res_ctx].size());
        count("srq", device.objects[Attr::res_srq].size());
        count("comp_cntr", 0);
    });
}

Message describe_pool(const Question& question, const FrmrPool& pool) {
    Message reply = question.begin_reply(question.device());
    const auto put_key = [&] {
        reply.put(Attr::frmr_pool_key_ats, pool.key.address_translation);
        reply.put(Attr::frmr_pool_key_access_flags, pool.key.access_flags);
        reply.put(Attr::frmr_pool_key_vendor_key, pool.key.vendor_key);
        reply.put(Attr::frmr_pool_key_num_dma_blocks, pool.key.dma_blocks);
        reply.put(Attr::frmr_pool_key_kernel_vendor_key, pool.key.kernel_vendor_key);
    };
    return reply.nest(Attr::frmr_pools, [&] {
        reply.nest(Attr::frmr_pool_entry, [&] {
            reply.nest(Attr::frmr_pool_key, put_key).put(Attr::frmr_pool_queue_handles, pool.queued);
            reply.put(Attr::frmr_pool_max_in_use, pool.most_in_use).put(Attr::frmr_pool_in_use, pool.in_use);
            reply.put(Attr::frmr_pool_pinned_handles, pool.pinned);
        });
    });
}

Device& device_with_fresh_rows(const Question& question, const ObjectKind& kind) {
    Device& device = question.device();
    if (kind.table == Attr::stat_counter) {
        device.objects[kind.table] = qp_counter_rows(question.kernel, device);
    }
    return device;
}

Message describe_object(const Question& question) {
    const ObjectKind& kind = kind_of(question);
    const Device& device = device_with_fresh_rows(question, kind);
    const auto id = question.attributes.get<std::uint32_t>(kind.id);
    const auto port = question.attributes.get<PortNumber>(Attr::port_index);
    if (!id || kind.asked_by_port != port.has_value()) {
        refuse(EINVAL);
    }
    const Object* object = device.find(kind.table, *id);
    if (object == nullptr) {
        refuse(ENOENT);
    }
    if (port && object->port != *port) {
        refuse(EAGAIN);
    }
    Message reply = question.begin_reply(device);
    put_row(kind, *object, reply);
    return reply;
}

}  // namespace

void refuse(int code) {
    throw Error(code, "refused");
}

Device& Question::device() const {
    const auto index = attributes.get<DeviceIndex>(Attr::dev_index);
    Device* found = index ? kernel.find(*index) : nullptr;
    if (found == nullptr) {
        refuse(EINVAL);
    }
    return *found;
}

Port& Question::port() const {
    const std::uint32_t number = attributes.get<std::uint32_t>(Attr::port_index).value_or(0);
    if (number < 1 || number > device().ports.size()) {
        refuse(EINVAL);
    }
    return device().ports[number - 1];
}

bool Question::is_about(Attr resource) const {
    return attributes.get<std::uint32_t>(Attr::stat_res) == raw(resource);
}

Message Question::begin_reply(const Device& device) const {
    // As in Linux, a port is described under the device command's type.
    Message reply(command == Command::port_get ? Command::get : command, device.attributes.index);
    return reply.put(Attr::dev_name, device.attributes.name);
}

Message answer(const Question& question) {
    switch (question.command) {
        case Command::get: return describe_device(question, question.device());
        case Command::port_get: return describe_port(question);
        case Command::sys_get: return describe_system();
        case Command::res_get: return summarise(question);
        case Command::stat_get:
            return question.attributes.has(Attr::stat_res) && !question.attributes.has(Attr::stat_mode)
                       ? describe_object(question)
                       : answer_statistics(question);
        case Command::stat_get_status:
        case Command::stat_set:
        case Command::stat_del: return answer_statistics(question);
        default: return describe_object(question);
    }
}

// Follows res_get_common_dumpit(), faults included: it resumes by position, and never gets past a row
// that is larger than a chunk.
std::optional<Message> next_chunk(const Question& question, std::size_t& position, std::size_t capacity) {
    if (question.command == Command::get) {
        const std::vector<Device>& devices = question.kernel.devices;
        return position < devices.size() ? std::optional(describe_device(question, devices[position++]))
                                         : std::nullopt;
    }
    if (question.command == Command::frmr_pools_get) {
        const std::vector<FrmrPool>& pools = question.device().frmr_pools;
        return position < pools.size() ? std::optional(describe_pool(question, pools[position++]))
                                       : std::nullopt;
    }
    const ObjectKind& kind = kind_of(question);
    Device& device = device_with_fresh_rows(question, kind);
    const std::vector<Object>& rows = device.objects[kind.table];
    if (position >= rows.size()) {
        return std::nullopt;
    }
    const auto port = question.attributes.get<PortNumber>(Attr::port_index);
    Message reply = question.begin_reply(device);
    return reply.nest(kind.table, [&] {
        for (; position < rows.size(); ++position) {
            const std::size_t size_before = reply.size();
            if (!port || rows[position].port == *port) {
                reply.nest(kind.entry, [&] { put_row(kind, rows[position], reply); });
            }
            if (reply.size() > capacity) {
                reply.truncate(size_before);
                return;
            }
        }
    });
}

}  // namespace rdmafs::sim
