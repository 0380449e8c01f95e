#pragma once

#include <array>
#include <optional>

#include "netlink/attributes.hpp"
#include "netlink/types.hpp"

namespace rdmafs {

using AddressBytes = std::array<std::uint8_t, 16>;

struct SocketAddress {
    enum class Family : std::uint8_t { none, ipv4, ipv6, infiniband };

    AddressBytes bytes{};  // IPv4 uses the first four
    InterfaceIndex scope{};
    std::uint16_t port = 0;
    Family family = Family::none;
};

// The IPv6 form of an IP address, in which both families compare.
AddressBytes as_ipv6(const SocketAddress& address);

// Whether it is an IPv4 address in that form. The last four bytes are then the address.
bool is_mapped_ipv4(const AddressBytes& bytes);

// The lower half of a GID.
Guid guid_in(const AddressBytes& gid);

namespace netlink {

// From a sockaddr_storage. A missing one, or one of an unknown family, has Family::none.
SocketAddress decode_address(std::optional<Bytes> storage);

}  // namespace netlink
}  // namespace rdmafs
