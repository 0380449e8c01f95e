#pragma once

#include <map>
#include <optional>
#include <vector>

#include "netlink/interfaces.hpp"
#include "netlink/resources.hpp"

namespace rdmafs::text {

// Finds the interface behind a connection, which the kernel does not send, by its source address.
class NetdevFinder {
public:
    NetdevFinder() = default;
    explicit NetdevFinder(const std::vector<Interface>& interfaces);

    // Whether some address is on several interfaces. Then the port's own interface decides.
    [[nodiscard]] bool needs_ports() const;
    void add_port(PortId port, InterfaceIndex interface);

    // Nothing for a wildcard, or where the answer would be a guess.
    [[nodiscard]] std::optional<std::string_view> find(DeviceIndex device, const CmId& id) const;

private:
    std::map<AddressBytes, std::vector<const Interface*>> owners_;
    std::map<PortId, InterfaceIndex> port_interfaces_;
};

}  // namespace rdmafs::text
