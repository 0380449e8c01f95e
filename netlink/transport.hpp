#pragma once

#include <functional>
#include <memory>

#include "netlink/attributes.hpp"

namespace rdmafs::netlink {

// One netlink socket, as datagrams. The kernel does its work inside these calls, so either may block
// for as long as a driver is stuck.
class Transport {
public:
    virtual ~Transport() = default;

    virtual void send(Bytes datagram) = 0;
    // Returns the datagram's size. Replies are queued before they are asked for, so none is an error.
    virtual std::size_t receive(std::span<std::byte> buffer) = 0;
};

using Connector = std::function<std::unique_ptr<Transport>()>;

// NETLINK_RDMA, for example.
Connector connector_to(int protocol);

}  // namespace rdmafs::netlink
