#include <fmt/format.h>
#include <fmt/ranges.h>

#include <climits>

#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

// IPoIB has an interface for each partition, whose address ends in one of the port's GUIDs. A virtual
// function has no GUID until it is given one, and then the interfaces of its function stand for it.
std::vector<std::string> infiniband_interfaces(const PortSample& port, const std::vector<Interface>& all) {
    std::vector<std::string> names = port.link->interfaces;
    const auto is_the_ports = [&](Guid guid) {
        return guid == port.link->guid ||
               std::ranges::any_of(port.gids.or_empty(),
                                   [&](const GidEntry& entry) { return guid_in(entry.gid) == guid; });
    };
    const auto is_partition = [&](const Interface& child) {
        const auto parent =
            child.parent ? std::ranges::find(all, *child.parent, &Interface::index) : all.end();
        return parent != all.end() && std::ranges::count(port.link->interfaces, parent->name) > 0;
    };
    for (const Interface& each : all) {
        if ((port.link->guid ? each.port_guid && is_the_ports(*each.port_guid) : is_partition(each)) &&
            std::ranges::count(names, each.name) == 0) {
            names.push_back(each.name);
        }
    }
    return names;
}

std::optional<std::uint64_t> suggested_index(const std::vector<GidEntry>& entries) {
    const auto rank = [](const GidEntry& entry) {
        return (entry.type == "RoCE v2" ? rank_as_address(entry.gid) : std::nullopt).value_or(INT_MAX);
    };
    const auto best = std::ranges::min_element(entries, {}, rank);
    return best != entries.end() && rank(*best) != INT_MAX ? std::optional(best->index) : std::nullopt;
}

}  // namespace

Link link_of(const DeviceSample& device, const PortSample& port) {
    const LinkState& state = port.link.or_empty();
    const auto& layer = layer_of(device, port.number);
    // On InfiniBand each port has a GUID of its own. Elsewhere the node's stands for it.
    const auto guid = layer == "InfiniBand" ? state.guid
                      : layer && port.link  ? node_guid_of(device)
                                            : std::nullopt;
    return {.device = &device.device,
            .port = port.number,
            .role = port.role,
            .state = state.attributes.state,
            .physical_state = state.attributes.physical_state,
            .gigabits_per_second = state.gigabits_per_second,
            .width = state.width,
            .speed = state.speed,
            .layer = layer,
            .netdev = state.attributes.netdev,
            .lid = state.attributes.lid,
            .guid = guid,
            .pci_address = device.identity.or_empty().pci_address,
            .numa_node = device.placement.or_empty().numa_node,
            .manager_lid = state.attributes.sm_lid,
            .partition_keys = port.partition_keys.or_empty()};
}

std::vector<Link> links_of(const DeviceSample& device, const Sample& sample) {
    std::vector<Link> rows;
    for (const PortSample& port : device.ports) {
        Link& row = rows.emplace_back(link_of(device, port));
        if (row.netdev || !port.link || port.role == Role::smi) {
            continue;
        }
        const auto names = row.layer == "InfiniBand"
                               ? infiniband_interfaces(port, sample.interfaces.or_empty())
                               : port.link->interfaces;
        if (!names.empty()) {
            row.netdev = fmt::format("{}", fmt::join(names, ","));
        }
    }
    return rows.empty() ? std::vector<Link>{{&device.device}} : std::move(rows);
}

std::vector<Link> links(const Sample& sample) {
    std::vector<Link> rows;
    for (const DeviceSample& device : sample.devices) {
        std::ranges::move(links_of(device, sample), std::back_inserter(rows));
    }
    return rows;
}

std::vector<PortGids> gids(const Sample& sample) {
    std::vector<PortGids> rows;
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            if (port.gids) {
                rows.push_back({&device.device, port.number, fabric_of(device, port.number), *port.gids,
                                suggested_index(*port.gids)});
            }
        }
    }
    fail_unless(!rows.empty(), sample);
    return rows;
}

}  // namespace rdmafs::model
