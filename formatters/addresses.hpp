#pragma once

#include <optional>
#include <string>

#include "netlink/addresses.hpp"

namespace rdmafs::text {

// Eight full groups, as the kernel's %pI6 and sysfs's gids/ have them.
std::string gid(const AddressBytes& bytes);
std::string guid(Guid value);

// Compressed; an IPv4 address that is mapped into IPv6 comes out as IPv4.
std::string ip_address(const AddressBytes& bytes);

// As /proc/rdma_cm had it: nothing for a family other than IP.
void append_classic_endpoint(std::string& out, const SocketAddress& address);
std::optional<std::string> endpoint(const SocketAddress& address);

}  // namespace rdmafs::text
