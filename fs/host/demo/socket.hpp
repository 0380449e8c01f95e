#pragma once

#include <memory>

#include "fs/host/demo/model.hpp"
#include "netlink/transport.hpp"

namespace rdmafs::sim {

// Opens sockets to a simulated kernel. They frame, size and refuse messages as netlink does.
netlink::Connector connector(std::shared_ptr<Kernel> kernel);

}  // namespace rdmafs::sim
