#pragma once

#include "fs/collect/host_access.hpp"
#include "fs/host/procfs.hpp"
#include "netlink/statistics.hpp"

// The queries of the kernel's objects. Under cgroup= their answers hold only the tenant's own, so that
// nothing that is made from them can show a neighbour's.
namespace rdmafs::query {

// An object whose owner is the kernel, or is unknown, is nobody's.
template <class Object>
std::vector<Object> only_the_tenants(HostAccess& host, std::vector<Object> objects) {
    const auto& cgroup = host.environment.settings.cgroup;
    std::unordered_map<ThreadId, bool> is_tenant;
    const auto is_hidden = [&](const Object& object) {
        if (object.owner.thread && !is_tenant.contains(*object.owner.thread)) {
            host.progress().note();
            is_tenant[*object.owner.thread] = is_in_cgroup(host.proc(), *object.owner.thread, *cgroup);
        }
        return !object.owner.thread || !is_tenant[*object.owner.thread];
    };
    if (cgroup) {
        std::erase_if(objects, is_hidden);
    }
    return objects;
}

template <class Object>
struct Objects {
    using Answer = std::vector<Object>;
    static constexpr const cache::Lane& lane = lanes::objects;
    DeviceKey device;
    std::vector<PortNumber> ports;
    bool object_ids = false;  // see Features
    auto operator<=>(const Objects&) const = default;
    static std::string topic() { return std::string(Object::kind.name) + " table"; }
    Answer run(HostAccess& host) const {
        if (!host.has_netlink()) {
            return {};
        }
        Answer all = netlink::query_objects<Object>(
            host.rdma, {.device = device.index, .ports = ports, .object_ids = object_ids});
        // The statistics of a region name no owner, but the region does.
        if constexpr (std::is_same_v<Object, MrStatistics>) {
            if (host.environment.settings.cgroup) {
                const std::vector<Mr> own = Objects<Mr>{device, ports, object_ids}.run(host);
                std::erase_if(all, [&](const MrStatistics& each) {
                    return !std::ranges::binary_search(own, each.id, {}, &Mr::id);
                });
                return all;
            }
        }
        return only_the_tenants(host, std::move(all));
    }
};

// Only a counter that groups by pid has an owner.
struct QpCounters {
    using Answer = std::vector<QpCounter>;
    static constexpr const cache::Lane& lane = lanes::objects;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const QpCounters&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "QP counters"); }
    Answer run(HostAccess& host) const {
        return only_the_tenants(host, netlink::query_qp_counters(host.rdma, {device.index, port}));
    }
};

}  // namespace rdmafs::query
