#include "netlink/addresses.hpp"

#include <endian.h>
#include <netinet/in.h>

#include <algorithm>

namespace rdmafs {

AddressBytes as_ipv6(const SocketAddress& address) {
    if (address.family != SocketAddress::Family::ipv4) {
        return address.bytes;
    }
    const AddressBytes& ip = address.bytes;
    return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]};
}

bool is_mapped_ipv4(const AddressBytes& bytes) {
    constexpr std::array<std::uint8_t, 12> prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    return std::equal(prefix.begin(), prefix.end(), bytes.begin());
}

Guid guid_in(const AddressBytes& gid) {
    return Guid{
        be64toh(netlink::payload_as<std::uint64_t>(std::as_bytes(std::span(gid)).last(sizeof(Guid))))};
}

namespace netlink {
namespace {

// The kernel's struct sockaddr_ib, for which libc has no header.
struct InfinibandAddress {
    static constexpr sa_family_t family_number = 27;

    sa_family_t family;
    std::uint16_t partition_key;
    std::uint32_t flow_info;
    AddressBytes gid;
    std::uint64_t service_id;
    std::uint64_t service_id_mask;
};

}  // namespace

SocketAddress decode_address(std::optional<Bytes> storage) {
    SocketAddress address;
    const int family = storage ? prefix_as<sa_family_t>(*storage) : AF_UNSPEC;
    if (storage && family == AF_INET) {
        const auto ipv4 = prefix_as<sockaddr_in>(*storage);
        address = {.port = ntohs(ipv4.sin_port), .family = SocketAddress::Family::ipv4};
        std::memcpy(address.bytes.data(), &ipv4.sin_addr, sizeof ipv4.sin_addr);
    } else if (storage && family == AF_INET6) {
        const auto ipv6 = prefix_as<sockaddr_in6>(*storage);
        address = {.scope = InterfaceIndex{ipv6.sin6_scope_id},
                   .port = ntohs(ipv6.sin6_port),
                   .family = SocketAddress::Family::ipv6};
        std::memcpy(address.bytes.data(), &ipv6.sin6_addr, sizeof ipv6.sin6_addr);
    } else if (storage && family == InfinibandAddress::family_number) {
        const auto native = prefix_as<InfinibandAddress>(*storage);
        address = {.bytes = native.gid,
                   .port = static_cast<std::uint16_t>(be64toh(native.service_id & native.service_id_mask)),
                   .family = SocketAddress::Family::infiniband};
    }
    return address;
}

}  // namespace netlink
}  // namespace rdmafs
