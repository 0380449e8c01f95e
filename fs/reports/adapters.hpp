#pragma once

#include <set>

#include "fs/queries/identity.hpp"
#include "fs/reports/engine.hpp"

// What each device and port is.
namespace rdmafs::report {

Role role_of(Request& request, const Device& device);

struct PortRoles {
    Role of_device = Role::pf;
    std::set<PortNumber> uplinks;  // of a device in switchdev mode, whose other ports are representors

    [[nodiscard]] Role of(PortNumber port) const {
        return !uplinks.empty() && !uplinks.contains(port) ? Role::representor : of_device;
    }
    // Representors, and a management device's planes, repeat what the physical port counts.
    [[nodiscard]] bool counts(PortNumber port) const {
        return of(port) != Role::representor && of(port) != Role::smi;
    }
};

// The interfaces that a switch calls its uplinks.
std::set<std::string_view> uplink_interfaces(Request& request);
PortRoles port_roles(Request& request, const Device& device);

// Without its parent. What fails is left absent.
Adapter adapter(Request& request, const Device& device);
std::vector<Adapter> adapters(Request& request);

}  // namespace rdmafs::report
