#include "formatters/netdev_finder.hpp"

#include <algorithm>

namespace rdmafs::text {
namespace {

bool is_link_local(const AddressBytes& bytes) {
    return bytes[0] == 0xfe && (bytes[1] & 0xc0U) == 0x80;
}

}  // namespace

NetdevFinder::NetdevFinder(const std::vector<Interface>& interfaces) {
    for (const Interface& interface : interfaces) {
        for (const AddressBytes& address : interface.addresses) {
            owners_[address].push_back(&interface);
        }
    }
}

bool NetdevFinder::needs_ports() const {
    return std::ranges::any_of(
        owners_, [](const auto& entry) { return entry.second.size() > 1 && !is_link_local(entry.first); });
}

void NetdevFinder::add_port(PortId port, InterfaceIndex interface) {
    port_interfaces_[port] = interface;
}

std::optional<std::string_view> NetdevFinder::find(DeviceIndex device, const CmId& id) const {
    const auto owners = owners_.find(as_ipv6(id.source));
    if (!id.port || owners == owners_.end()) {
        return std::nullopt;
    }
    if (owners->second.size() == 1) {
        return owners->second.front()->name;
    }
    const auto of_port = port_interfaces_.find({device, *id.port});
    const bool by_port = !is_link_local(owners->first) && of_port != port_interfaces_.end();
    for (const Interface* interface : owners->second) {
        if (interface->index == (by_port ? of_port->second : id.source.scope)) {
            return interface->name;
        }
    }
    return std::nullopt;
}

}  // namespace rdmafs::text
