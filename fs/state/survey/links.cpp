#include "fs/state/survey/links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/state/source/topology.hpp"
#include "fs/state/survey/each_port.hpp"

namespace rdmafs::survey {
namespace {

using source::port_path;

template <class Enum>
std::optional<Enum> saved_state(View& view, const Device& device, const std::string& path) {
    const auto number = text::parse_numbered(source::sysfs_value(view, device, path).value_or(""));
    return number ? std::optional(Enum{*number}) : std::nullopt;
}

std::optional<std::string> link_layer(View& view, const Device& device, PortNumber port) {
    return source::sysfs_value(view, device, port_path(port, "link_layer"));
}

Fabric fabric_of(View& view, const Device& device, PortNumber port) {
    const auto layer = link_layer(view, device, port);
    if (layer != "Ethernet") {
        return layer == "InfiniBand" ? Fabric::infiniband : Fabric::unknown;
    }
    const auto type = device.node_type ? device.node_type : saved_state<NodeType>(view, device, "node_type");
    return type == NodeType::rnic ? Fabric::iwarp : Fabric::roce;
}

// On InfiniBand each port has a GUID of its own, in GID 0. Elsewhere the node's stands for it.
std::optional<Guid> port_guid(View& view, const Link& link) {
    if (link.layer == "InfiniBand") {
        const auto gid = text::parse_gid(
            source::sysfs_value(view, *link.device, port_path(link.port, "gids/0")).value_or(""));
        return gid && guid_in(*gid) != Guid{0} ? std::optional(guid_in(*gid)) : std::nullopt;
    }
    return node_guid(view, *link.device);
}

bool is_alias_guid(View& view, const Link& link, Guid guid) {
    bool found = false;
    Tally().attempt([&] {
        for (const GidEntry& entry : source::gids(view, *link.device, link.port)) {
            found |= guid_in(entry.gid) == guid;
        }
    });
    return found;
}

// IPoIB has an interface for each partition, whose address ends in one of the port's GUIDs.
std::vector<std::string> interfaces_by_guid(View& view, const Link& link) {
    std::vector<std::string> names;
    for (const Interface& interface : source::interfaces(view)) {
        if (const auto guid = interface.port_guid;
            guid && (guid == link.guid || is_alias_guid(view, link, *guid))) {
            names.push_back(interface.name);
        }
    }
    return names;
}

std::vector<std::string> interfaces_by_slot(View& view, const Link& link) {
    std::vector<std::string> names;
    for (const auto& [port, name] : source::placement(view, *link.device).netdevs) {
        if (port == link.port) {
            names.push_back(name);
        }
    }
    return names;
}

std::vector<std::string> with_partitions(View& view, const std::vector<std::string>& parents) {
    std::vector<std::string> names = parents;
    const std::vector<Interface>& all = source::interfaces(view);
    for (const Interface& parent : all) {
        if (std::count(parents.begin(), parents.end(), parent.name) == 0) {
            continue;
        }
        for (const Interface& child : all) {
            if (child.parent == parent.index && std::count(names.begin(), names.end(), child.name) == 0) {
                names.push_back(child.name);
            }
        }
    }
    return names;
}

// For a port whose interfaces netlink does not name.
std::vector<std::string> interfaces_of(View& view, const Link& link) {
    if (!view.host().is_live()) {
        const auto of_gid =
            source::sysfs_value(view, *link.device, port_path(link.port, "gid_attrs/ndevs/0"));
        return of_gid ? std::vector{*of_gid} : interfaces_by_slot(view, link);
    }
    if (link.layer != "InfiniBand") {
        return {};
    }
    // A virtual function has GUID 0 until it is given one.
    return link.guid ? interfaces_by_guid(view, link) : with_partitions(view, interfaces_by_slot(view, link));
}

}  // namespace

std::optional<Guid> node_guid(View& view, const Device& device) {
    return device.node_guid ? device.node_guid
                            : text::parse_guid(source::sysfs_value(view, device, "node_guid").value_or(""));
}

Link link_status(View& view, const Device& device, PortNumber port, Tally& tally) {
    Link link{&device, port};
    const auto read_state = [&] {
        const Port& known = source::port(view, device, port);
        link.netdev = known.netdev;
        link.lid = known.lid;
        link.state =
            known.state ? known.state : saved_state<PortState>(view, device, port_path(port, "state"));
        link.physical_state = known.physical_state
                                  ? known.physical_state
                                  : saved_state<PhysicalState>(view, device, port_path(port, "phys_state"));
    };
    const auto read_rate = [&] {
        link.gigabits_per_second =
            text::parse_gigabits(source::sysfs_value(view, device, port_path(port, "rate")).value_or(""));
    };
    view.together(tally.optional(read_state), tally.optional(read_rate));
    return link;
}

Link describe_link(View& view, const Device& device, PortNumber port, Tally& tally) {
    Link link;
    std::optional<std::string> layer;
    source::Placement placement;
    view.together([&] { link = link_status(view, device, port, tally); },
                  tally.optional([&] { layer = link_layer(view, device, port); }),
                  tally.optional([&] { placement = source::placement(view, device); }));
    link.layer = layer;
    link.pci_address = placement.pci_address;
    link.numa_node = placement.numa_node;
    tally.attempt([&] {
        if (!link.lid && layer == "InfiniBand") {
            link.lid =
                text::parse_number(source::sysfs_value(view, device, port_path(port, "lid")).value_or(""));
        }
        link.guid = port_guid(view, link);
    });
    if (!link.netdev) {
        Tally not_the_device;
        not_the_device.attempt([&] {
            if (const auto names = interfaces_of(view, link); !names.empty()) {
                link.netdev = fmt::format("{}", fmt::join(names, ","));
            }
        });
    }
    return link;
}

std::vector<Link> links(View& view) {
    Tally tally;
    std::vector<Link> found;
    each_port(view, tally, [&](const Device& device, PortNumber port) {
        found.push_back(describe_link(view, device, port, tally));
    });
    tally.fail_unless(std::any_of(found.begin(), found.end(), [](const Link& link) { return link.state; }));
    return found;
}

std::vector<PortGids> gids(View& view) {
    Tally tally;
    std::vector<PortGids> found;
    each_port(view, tally, [&](const Device& device, PortNumber port) {
        tally.attempt([&] {
            PortGids table{&device, port};
            view.together([&] { table.fabric = fabric_of(view, device, port); },
                          [&] { table.entries = source::gids(view, device, port); });
            found.push_back(std::move(table));
        });
    });
    tally.fail_unless(!found.empty());
    return found;
}

}  // namespace rdmafs::survey
