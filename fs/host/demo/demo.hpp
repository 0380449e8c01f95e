#pragma once

#include <memory>

#include "fs/host/demo/model.hpp"
#include "netlink/transport.hpp"

namespace rdmafs::sim {

// The threads that own the demo's objects. The last is a second thread of the trainer.
inline constexpr ThreadId demo_rping{4100};
inline constexpr ThreadId demo_trainer{5200};
inline constexpr ThreadId demo_trainer_thread{5207};

// A host with a two-port InfiniBand adapter, a RoCE one and an iWARP one, all in use.
std::shared_ptr<Kernel> demo_kernel();

SocketAddress socket_address(const char* ip, std::uint16_t port);

// Opens sockets to a simulated kernel. They frame, size and refuse messages as netlink does.
netlink::Connector connector(std::shared_ptr<Kernel> kernel);

}  // namespace rdmafs::sim
