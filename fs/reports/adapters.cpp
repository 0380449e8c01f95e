#include "fs/reports/adapters.hpp"

#include <algorithm>
#include <set>

#include "fs/reports/facts.hpp"

namespace rdmafs::report {
namespace {

// Sysfs does not mark a management device. In a saved tree, one is known by the name that its makers give it.
bool is_saved_management_device(Request& request, const Device& device) {
    return !request.context.host.live && device.name.starts_with("smi");
}

// The kernel names a switch's ports p0 for an uplink, and pf0, pf0vf3, pf0sf7 or c1pf0 for representors.
bool names_representor(const Interface& interface) {
    return interface.port_name && interface.port_name->find("pf") != std::string::npos;
}

bool names_uplink(const Interface& interface) {
    return interface.port_name && interface.port_name->starts_with('p') && !names_representor(interface);
}

bool has_representors_counters(Request& request, const Device& device, PortNumber port) {
    const auto& files = sysfs_directory(request, &device, port_path(port, "hw_counters"));
    return files && std::ranges::any_of(
                        *files, [](const SysfsEntry& file) { return file.name.starts_with("vport_"); });
}

// Where no interface tells: an Ethernet adapter with real ports has two at most.
bool is_switchdev(Request& request, const Device& device, const std::vector<PortNumber>& all) {
    if (all.size() < 2 || link_layer(request, device, PortNumber{1}) != "Ethernet") {
        return false;
    }
    const query::Identity::Answer& identity = request.ask(query::Identity{device});
    std::set<std::string_view> own;
    for (const auto& [port, name] : request.ask(query::FunctionInterfaces{device})) {
        own.insert(name);
    }
    std::size_t uplinks = 0;
    for (const Interface& interface : interfaces(request)) {
        if (own.contains(interface.name) && names_representor(interface)) {
            return true;
        }
        uplinks += own.contains(interface.name) && names_uplink(interface) ? 1U : 0U;
    }
    return uplinks < all.size() && drivers::traits_of(*identity.driver).has_representors &&
           (all.size() > 2 || has_representors_counters(request, device, all.front()) ||
            has_representors_counters(request, device, all.back()));
}

// Asking a port for its interface is a firmware command, so the rest are asked only if neither of the two
// usual places has an uplink.
std::set<PortNumber> find_uplinks(Request& request, const Device& device,
                                  const std::vector<PortNumber>& all) {
    const std::set<std::string_view> names = uplink_interfaces(request);
    std::set<PortNumber> found;
    const auto consider = [&](PortNumber port) {
        const auto& netdev = request.ask(query::PortAttributes{device, port}).netdev;
        if (names.contains(netdev ? *netdev
                                  : sysfs_value(request, device, port_path(port, "gid_attrs/ndevs/0")))) {
            found.insert(port);
        }
    };
    if (!names.empty()) {
        request.each(std::array{all.front(), all.back()}, consider);
    }
    if (!names.empty() && (found.empty() || !request.context.host.live)) {
        request.each(all, consider);
    }
    if (found.empty()) {
        found.insert(has_representors_counters(request, device, all.front()) ? all.back() : all.front());
    }
    return found;
}

std::optional<std::string> driver_name(const query::Identity::Answer& identity) {
    const std::string_view listed = drivers::traits_of(*identity.driver).name;
    return identity.bound_driver || listed.empty() ? identity.bound_driver : std::string(listed);
}

// A PCI address stands for a physical function that has no RDMA device in the tree.
std::optional<std::string> parent_of(Request& request, const Adapter& adapter,
                                     const std::map<std::string, std::string>& physical_functions) {
    const Device& device = *adapter.device;
    const query::Identity::Answer& identity = request.ask(query::Identity{device});
    if (adapter.role == Role::software) {
        return identity.lower_interface || !device.ports || device.ports->empty()
                   ? identity.lower_interface
                   : request.ask(query::PortAttributes{device, device.ports->front()}).netdev;
    }
    const auto& address = adapter.role == Role::vf ? identity.physical_function : identity.pci_address;
    if (device.parent_name || adapter.role == Role::pf || !address) {
        return device.parent_name;
    }
    const auto parent = physical_functions.find(*address);
    return parent != physical_functions.end() ? parent->second : *address;
}

}  // namespace

std::set<std::string_view> uplink_interfaces(Request& request) {
    std::set<std::string_view> names;
    for (const Interface& interface : interfaces(request)) {
        if (names_uplink(interface)) {
            names.insert(interface.name);
        }
    }
    return names;
}

Role role_of(Request& request, const Device& device) {
    return device.type == DeviceType::smi || is_saved_management_device(request, device)
               ? Role::smi
               : request.ask(query::Identity{device}).role;
}

PortRoles port_roles(Request& request, const Device& device) {
    PortRoles roles{role_of(request, device)};
    if (const std::vector<PortNumber> all = ports(request, device); is_switchdev(request, device, all)) {
        roles.uplinks = find_uplinks(request, device, all);
    }
    return roles;
}

Adapter adapter(Request& request, const Device& device) {
    Adapter found{&device};
    request.attempt_each(
        [&] { found.firmware = device.firmware ? device.firmware : sysfs_word(request, device, "fw_ver"); },
        [&] {
            const query::Identity::Answer& identity = request.ask(query::Identity{device});
            found.driver = driver_name(identity);
            found.board = identity.board;
            found.role = role_of(request, device);
            found.ports = identity.lost_its_ports ? 0 : ports(request, device).size();
        });
    return found;
}

std::vector<Adapter> adapters(Request& request) {
    std::vector<Adapter> found;
    std::map<std::string, std::string> physical_functions;
    request.each(devices(request), [&](const Device& device) {
        if (found.emplace_back(adapter(request, device)).role == Role::pf) {
            physical_functions.emplace(request.ask(query::Identity{device}).pci_address.value_or(""),
                                       device.name);
        }
    });
    request.each(std::span(found), [&](Adapter& each) {
        each.firmware = each.firmware == "" ? std::nullopt : each.firmware;
        request.attempt([&] { each.parent = parent_of(request, each, physical_functions); });
    });
    return found;
}

}  // namespace rdmafs::report
