#include "fs/reports/links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/queries/placement.hpp"
#include "fs/reports/facts.hpp"

namespace rdmafs::report {
namespace {

using Names = std::vector<std::string>;

std::optional<std::string> sysfs_word(Request& request, const Device& device, const std::string& path) {
    const std::string_view word = sysfs_value(request, device, path);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

// A saved tree has in sysfs what a kernel says through netlink.
template <class Enum>
std::optional<Enum> or_saved(std::optional<Enum> known, Request& request, const Device& device,
                             const std::string& path) {
    const auto number = known ? std::nullopt : text::parse_numbered(sysfs_value(request, device, path));
    return number ? std::optional(Enum{*number}) : known;
}

std::optional<std::string> link_layer(Request& request, const Device& device, PortNumber port) {
    return sysfs_word(request, device, port_path(port, "link_layer"));
}

Fabric fabric_of(Request& request, const Device& device, PortNumber port) {
    const auto layer = link_layer(request, device, port);
    if (layer != "Ethernet") {
        return layer == "InfiniBand" ? Fabric::infiniband : Fabric::unknown;
    }
    return or_saved(device.node_type, request, device, "node_type") == NodeType::rnic ? Fabric::iwarp
                                                                                      : Fabric::roce;
}

// On InfiniBand each port has a GUID of its own, in GID 0. Elsewhere the node's stands for it.
std::optional<Guid> port_guid(Request& request, const Link& link) {
    if (link.layer != "InfiniBand") {
        return link.layer ? node_guid(request, *link.device) : std::nullopt;
    }
    const auto gid = text::parse_gid(sysfs_value(request, *link.device, port_path(link.port, "gids/0")));
    return gid && guid_in(*gid) != Guid{0} ? std::optional(guid_in(*gid)) : std::nullopt;
}

// IPoIB has an interface for each partition, whose address ends in one of the port's GUIDs.
Names interfaces_by_guid(Request& request, const Link& link) {
    const auto is_alias = [&](Guid guid) {
        return std::ranges::any_of(request.ask(query::Gids{*link.device, link.port}),
                                   [&](const GidEntry& entry) { return guid_in(entry.gid) == guid; });
    };
    Names names;
    for (const Interface& interface : request.ask(query::Interfaces{})) {
        if (const auto guid = interface.port_guid; guid && (guid == link.guid || is_alias(*guid))) {
            names.push_back(interface.name);
        }
    }
    return names;
}

Names interfaces_by_slot(Request& request, const Link& link) {
    Names names;
    for (const auto& [port, name] : request.ask(query::Placement{*link.device}).netdevs) {
        if (port == link.port) {
            names.push_back(name);
        }
    }
    return names;
}

Names with_partitions(Request& request, const Names& parents) {
    Names names = parents;
    const std::vector<Interface>& all = request.ask(query::Interfaces{});
    for (const Interface& parent : all) {
        if (std::ranges::count(parents, parent.name) == 0) {
            continue;
        }
        for (const Interface& child : all) {
            if (child.parent == parent.index && std::ranges::count(names, child.name) == 0) {
                names.push_back(child.name);
            }
        }
    }
    return names;
}

// For a port whose interfaces netlink does not name.
Names interfaces_of(Request& request, const Link& link) {
    if (!request.context.host.live) {
        const auto of_gid = sysfs_word(request, *link.device, port_path(link.port, "gid_attrs/ndevs/0"));
        return of_gid ? Names{*of_gid} : interfaces_by_slot(request, link);
    }
    if (link.layer != "InfiniBand") {
        return {};
    }
    // A virtual function has GUID 0 until it is given one.
    return link.guid ? interfaces_by_guid(request, link)
                     : with_partitions(request, interfaces_by_slot(request, link));
}

// Nothing here waits for the port's state, so a driver that is stuck does not hide it.
void add_identity(Request& request, Link& link) {
    link.layer = link_layer(request, *link.device, link.port);
    link.guid = port_guid(request, link);
    if (const Names names = interfaces_of(request, link); !names.empty()) {
        link.netdev = fmt::format("{}", fmt::join(names, ","));
    }
}

}  // namespace

std::optional<Guid> node_guid(Request& request, const Device& device) {
    return device.node_guid ? device.node_guid : text::parse_guid(sysfs_value(request, device, "node_guid"));
}

std::optional<std::string> firmware(Request& request, const Device& device) {
    return device.firmware ? device.firmware : sysfs_word(request, device, "fw_ver");
}

Link link_status(Request& request, const Device& device, PortNumber port) {
    Link link{&device, port};
    const auto read_state = [&] {
        const Port& known = request.ask(query::PortAttributes{device, port});
        link.netdev = known.netdev;
        link.lid = known.lid;
        link.state = or_saved(known.state, request, device, port_path(port, "state"));
        link.physical_state = or_saved(known.physical_state, request, device, port_path(port, "phys_state"));
    };
    const auto read_rate = [&] {
        link.gigabits_per_second =
            text::parse_gigabits(sysfs_value(request, device, port_path(port, "rate")));
    };
    request.attempt_each(read_state, read_rate);
    return link;
}

Link describe_link(Request& request, const Device& device, PortNumber port) {
    Link link{&device, port};
    Link identity = link;
    const query::Placement::Answer* placement = nullptr;
    request.attempt_each([&] { add_identity(request, identity); },
                         [&] { link = link_status(request, device, port); },
                         [&] { placement = &request.ask(query::Placement{device}); });
    link.layer = identity.layer;
    link.guid = identity.guid;
    link.netdev = link.netdev ? link.netdev : identity.netdev;
    if (placement != nullptr) {
        link.pci_address = placement->pci_address;
        link.numa_node = placement->numa_node;
    }
    if (!request.context.host.live && link.layer == "InfiniBand") {
        request.attempt(
            [&] { link.lid = text::parse_number(sysfs_value(request, device, port_path(port, "lid"))); });
    }
    return link;
}

std::vector<Link> links(Request& request) {
    std::vector<Link> found;
    each_port(request, [&](const Device& device, PortNumber port) {
        found.push_back(describe_link(request, device, port));
    });
    request.fail_unless(std::ranges::any_of(found, [](const Link& link) { return link.state.has_value(); }));
    return found;
}

std::vector<PortGids> gids(Request& request) {
    std::vector<PortGids> found;
    each_port(request, [&](const Device& device, PortNumber port) {
        PortGids table{&device, port};
        request.together([&] { table.fabric = fabric_of(request, device, port); },
                         [&] {
                             table.entries = request.ask(query::Gids{device, port});
                         });
        found.push_back(std::move(table));
    });
    request.fail_unless(!found.empty());
    return found;
}

}  // namespace rdmafs::report
