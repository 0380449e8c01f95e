#include "netlink/carriers.hpp"

#include <linux/rtnetlink.h>

#include "netlink/message.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

void add_carrier_notices(Bytes datagram, std::vector<CarrierNotice>& notices) {
    while (!datagram.empty()) {
        const ReceivedMessage message = take_message(datagram);
        // A bridge tells of its ports under a family of its own.
        if (message.type == RTM_NEWLINK && prefix_as<ifinfomsg>(message.payload).ifi_family == AF_UNSPEC) {
            const Attributes link(message.payload.subspan(sizeof(ifinfomsg)));
            notices.push_back({link.required_text(Attr{IFLA_IFNAME}),
                               link.required<std::uint8_t>(Attr{IFLA_CARRIER}) != 0});
        }
    }
}

}  // namespace

CarrierListener::CarrierListener()
    : socket_(checked(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE),
                      "opening a routing socket")) {
    const sockaddr_nl of_links{.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
    checked(bind(fd(), reinterpret_cast<const sockaddr*>(&of_links), sizeof of_links),
            "subscribing to changes of interfaces");
}

std::vector<CarrierNotice> CarrierListener::drain() {  // NOLINT(readability-make-member-function-const)
    std::vector<CarrierNotice> notices;
    std::array<std::byte, 16384> buffer{};
    for (ssize_t size = 0; size >= 0 || errno == ENOBUFS;) {
        size = recv(fd(), buffer.data(), buffer.size(), 0);
        if (size > 0) {
            // The next sample sees the change all the same.
            tolerating({EBADMSG}, [&] {
                add_carrier_notices(Bytes(buffer).first(static_cast<std::size_t>(size)), notices);
            });
        }
    }
    return notices;
}

}  // namespace rdmafs::netlink
