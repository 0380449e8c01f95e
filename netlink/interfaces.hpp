#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "netlink/types.hpp"

namespace rdmafs {

// A network interface. RDMA netlink names neither the one behind a connection nor those of IPoIB.
struct Interface {
    InterfaceIndex index{};
    std::string name;
    std::set<AddressBytes> addresses;  // IPv4 ones mapped into IPv6
    std::optional<Guid> port_guid;     // IPoIB only
};

// The IPv6 form of an IP address, in which both families compare.
AddressBytes as_ipv6(const SocketAddress& address);

// The lower half of a GID.
Guid guid_in(const AddressBytes& gid);

namespace netlink {

class Session;

// `routing` is an rtnetlink session.
std::vector<Interface> query_interfaces(Session& routing);

}  // namespace netlink
}  // namespace rdmafs
