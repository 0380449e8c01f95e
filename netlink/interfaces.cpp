#include "netlink/interfaces.hpp"

#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include <map>

#include "netlink/session.hpp"

namespace rdmafs::netlink {
namespace {

using Interfaces = std::map<InterfaceIndex, Interface>;

// A dump that the kernel calls disturbed may have skipped rows, so it is repeated and merged.
template <class Header>
void dump_into(Interfaces& interfaces, Session& routing, const Message& request,
               void (*add)(Interfaces&, const Header&, const Attributes&)) {
    constexpr int max_dumps = 4;
    for (int dumps = 0; dumps < max_dumps; ++dumps) {
        auto dump = routing.dump(request);
        while (const auto payload = dump.next()) {
            const auto header = prefix_as<Header>(*payload);
            add(interfaces, header, Attributes(payload->subspan(sizeof(Header))));
        }
        if (!dump.was_disturbed()) {
            return;
        }
    }
}

void add_link(Interfaces& interfaces, const ifinfomsg& link, const Attributes& attributes) {
    const InterfaceIndex index{static_cast<std::uint32_t>(link.ifi_index)};
    Interface& interface = interfaces[index] = {index, attributes.required_text(Attr{IFLA_IFNAME})};
    interface.port_name = attributes.text(Attr{IFLA_PHYS_PORT_NAME});
    const Attributes info(attributes.bytes(Attr{IFLA_LINKINFO}).value_or(Bytes()));
    const auto kind = info.text(Attr{IFLA_INFO_KIND});
    // A bond of IPoIB interfaces has their type, and borrows the address of one. Old kernels name no kind.
    const bool ipoib = link.ifi_type == ARPHRD_INFINIBAND && kind.value_or("ipoib") == "ipoib";
    if (const auto hardware = attributes.bytes(Attr{IFLA_ADDRESS});
        ipoib && hardware && hardware->size() >= sizeof(AddressBytes)) {
        interface.port_guid = guid_in(payload_as<AddressBytes>(hardware->last(sizeof(AddressBytes))));
    }
    if ((ipoib || kind == "vlan" || kind == "macvlan" || kind == "ipvlan") &&
        !attributes.has(Attr{IFLA_LINK_NETNSID})) {
        interface.parent = attributes.get<InterfaceIndex>(Attr{IFLA_LINK});
    }
    if (info.text(Attr{IFLA_INFO_SLAVE_KIND}) == "bond") {
        interface.bond = attributes.get<InterfaceIndex>(Attr{IFLA_MASTER});
    }
}

void add_address(Interfaces& interfaces, const ifaddrmsg& header, const Attributes& attributes) {
    // On a point-to-point link, IFA_ADDRESS is the peer's.
    const auto bytes =
        attributes.bytes(attributes.has(Attr{IFA_LOCAL}) ? Attr{IFA_LOCAL} : Attr{IFA_ADDRESS});
    const auto owner = interfaces.find(InterfaceIndex{header.ifa_index});
    const bool is_ip = header.ifa_family == AF_INET || header.ifa_family == AF_INET6;
    if (is_ip && bytes && bytes->size() <= sizeof(AddressBytes) && owner != interfaces.end()) {
        SocketAddress address{.family = header.ifa_family == AF_INET ? SocketAddress::Family::ipv4
                                                                     : SocketAddress::Family::ipv6};
        std::memcpy(address.bytes.data(), bytes->data(), bytes->size());
        owner->second.addresses.insert(as_ipv6(address));
    }
}

}  // namespace

std::vector<Interface> query_interfaces(Session& routing) {
    Interfaces by_index;
    dump_into(by_index, routing,
              Message(RTM_GETLINK)
                  .append_header(ifinfomsg{})
                  .put(Attr{IFLA_EXT_MASK}, std::uint32_t{RTEXT_FILTER_SKIP_STATS}),
              add_link);
    dump_into(by_index, routing, Message(RTM_GETADDR).append_header(ifaddrmsg{}), add_address);
    return values_of(std::move(by_index));
}

}  // namespace rdmafs::netlink
