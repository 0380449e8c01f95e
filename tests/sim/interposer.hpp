#pragma once

#include <functional>
#include <optional>

#include "netlink/message.hpp"
#include "netlink/transport.hpp"

namespace rdmafs::scenario {

// What a test does between a socket and the simulated kernel. Any thread may call.
struct Interposer {
    // Sees each request before the kernel does, and may block. An errno other than 0 refuses it.
    std::function<int(netlink::Command, const netlink::Attributes&, bool dump)> admit;
    // May give a reply to deliver in place of the kernel's. One that does not fit the buffer is passed over.
    std::function<std::optional<netlink::Message>(const netlink::ReceivedMessage&)> rewrite;
    // Runs before each send and each chunk of a dump, where a real kernel lets others in.
    std::function<void()> pause;
};

netlink::Connector interpose(netlink::Connector inner, Interposer interposer);

}  // namespace rdmafs::scenario
