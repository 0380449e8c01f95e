#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "netlink/addresses.hpp"

namespace rdmafs {

// A network interface. RDMA netlink names neither the one behind a connection nor those of IPoIB.
struct Interface {
    InterfaceIndex index{};
    std::string name;
    std::set<AddressBytes> addresses;      // IPv4 ones mapped into IPv6
    std::optional<Guid> port_guid;         // IPoIB only
    std::optional<InterfaceIndex> parent;  // of an IPoIB partition, a VLAN or a macvlan
    std::optional<std::string> port_name;  // on a switch, such as p0 or pf0vf3
    std::optional<InterfaceIndex> bond;    // that it is a member of
};

namespace netlink {

class Session;

// `routing` is an rtnetlink session.
std::vector<Interface> query_interfaces(Session& routing);

}  // namespace netlink
}  // namespace rdmafs
