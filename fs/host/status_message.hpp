#pragma once

#include <linux/netlink.h>

#include <cstdint>
#include <span>

#include "netlink/message.hpp"

namespace rdmafs::netlink {

// An NLMSG_ERROR or NLMSG_DONE with 0 or an errno, for hosts that answer in the kernel's place.
inline Message status_message(std::uint16_t type, int code) {
    const nlmsgerr body{.error = -code};
    return Message(type).append(std::as_bytes(std::span(&body, 1)));
}

}  // namespace rdmafs::netlink
