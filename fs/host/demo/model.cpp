#include "fs/host/demo/model.hpp"

#include <netinet/in.h>

#include <algorithm>

namespace rdmafs::sim {

using netlink::Attr;
using netlink::Message;

namespace {

template <class Objects>
auto position_of(Objects& objects, std::uint32_t id) {
    return std::ranges::partition_point(objects, [id](const Object& object) { return object.id < id; });
}

void put_address(Message& message, Attr type, const SocketAddress& address) {
    sockaddr_storage storage{};
    if (address.family == SocketAddress::Family::ipv4) {
        sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
        std::memcpy(&ipv4.sin_addr, address.bytes.data(), sizeof ipv4.sin_addr);
        std::memcpy(&storage, &ipv4, sizeof ipv4);
    } else if (address.family == SocketAddress::Family::ipv6) {
        sockaddr_in6 ipv6{
            .sin6_family = AF_INET6, .sin6_port = htons(address.port), .sin6_scope_id = raw(address.scope)};
        std::memcpy(&ipv6.sin6_addr, address.bytes.data(), sizeof ipv6.sin6_addr);
        std::memcpy(&storage, &ipv6, sizeof ipv6);
    } else {
        return;
    }
    message.put(type, storage);
}

template <class Record>
std::shared_ptr<const Object::Fill> fill_with(const Record& record) {
    return std::make_shared<const Object::Fill>(
        [record](Message& message, std::uint32_t) { put_fields(message, record); });
}

}  // namespace

void put_owner(Message& message, const Owner& owner) {
    message.put(Attr::res_pid, owner.thread);
    if (!owner.kernel_module.empty()) {
        message.put(Attr::res_kern_name, owner.kernel_module);
    }
}

void put_counters(Message& message, const Counters& counters) {
    message.nest(Attr::stat_hwcounters, [&] {
        for (const Counter& counter : counters) {
            message.nest(Attr::stat_hwcounter_entry, [&] {
                message.put(Attr::stat_hwcounter_entry_name, counter.name);
                message.put_bytes(Attr::pad, {}).put(Attr::stat_hwcounter_entry_value, counter.value);
            });
        }
    });
}

void put_fields(Message& message, const Qp& qp) {
    message.put(Attr::port_index, qp.port).put(Attr::res_lqpn, qp.qpn).put(Attr::res_pdn, qp.pd);
    put_owner(message, qp.owner);
    message.put(Attr::res_rqpn, qp.remote_qpn)
        .put(Attr::res_rq_psn, qp.receive_psn)
        .put(Attr::res_sq_psn, qp.send_psn);
    message.put(Attr::res_path_mig_state, qp.migration_state)
        .put(Attr::res_type, qp.type)
        .put(Attr::res_state, qp.state);
    message.put(Attr::res_subtype, qp.subtype);
}

void put_fields(Message& message, const CmId& id) {
    message.put(Attr::port_index, id.port).put(Attr::res_lqpn, id.qpn).put(Attr::res_type, id.qp_type);
    message.put(Attr::res_ps, id.port_space).put(Attr::res_state, id.state);
    put_address(message, Attr::res_src_addr, id.source);
    put_address(message, Attr::res_dst_addr, id.destination);
    put_owner(message, id.owner);
}

void Device::add(Attr table, Object object) {
    std::vector<Object>& rows = objects[table];
    const auto position = position_of(rows, object.id);
    rows.insert(position, std::move(object));
}

void Device::add(const Qp& qp) {
    const PortNumber port = qp.port.value_or(PortNumber{0});
    const bool per_port = qp.type == QpType::smi || qp.type == QpType::gsi;
    add(Attr::res_qp, {raw(qp.qpn) | (per_port ? raw(port) << 24U : 0), port, fill_with(qp)});
}

void Device::add(const CmId& id) {
    add(Attr::res_cm_id, {raw(id.id.value_or(ObjectId{0})), id.port.value_or(PortNumber{0}), fill_with(id)});
}

void Device::remove(Attr table, std::uint32_t id) {
    if (find(table, id) != nullptr) {
        objects[table].erase(position_of(objects[table], id));
    }
}

const Object* Device::find(Attr table, std::uint32_t id) const {
    const auto rows = objects.find(table);
    if (rows == objects.end()) {
        return nullptr;
    }
    const auto position = position_of(rows->second, id);
    return position != rows->second.end() && position->id == id ? &*position : nullptr;
}

std::uint64_t Kernel::read(const Statistic& statistic) const {
    const std::chrono::duration<double> uptime = std::chrono::steady_clock::now() - booted;
    return statistic.base + static_cast<std::uint64_t>(statistic.per_second * uptime.count());
}

Device* Kernel::find(DeviceIndex index) {
    const auto found = std::ranges::find_if(
        devices, [index](const Device& device) { return device.attributes.index == index; });
    return found == devices.end() ? nullptr : &*found;
}

}  // namespace rdmafs::sim
