#pragma once

#include <string>
#include <vector>

#include "netlink/transport.hpp"

namespace rdmafs {

// Netlink for a saved tree. It knows the devices' names and nothing else, so everything is read from sysfs.
netlink::Connector saved_netlink(std::vector<std::string> devices);

}  // namespace rdmafs
