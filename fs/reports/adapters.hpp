#pragma once

#include "fs/queries/identity.hpp"
#include "fs/reports/engine.hpp"

// What each device and port is.
namespace rdmafs::report {

Role role_of(Request& request, const Device& device);

struct PortRoles {
    Role of_device = Role::pf;
    std::optional<PortNumber> uplink;  // of a device in switchdev mode, whose other ports are representors

    [[nodiscard]] Role of(PortNumber port) const {
        return uplink && port != *uplink ? Role::representor : of_device;
    }
    // Representors, and a management device's planes, repeat what the physical port counts.
    [[nodiscard]] bool counts(PortNumber port) const {
        return of(port) != Role::representor && of(port) != Role::smi;
    }
};

PortRoles port_roles(Request& request, const Device& device);

// Without its parent. What fails is left absent.
Adapter adapter(Request& request, const Device& device);
std::vector<Adapter> adapters(Request& request);

}  // namespace rdmafs::report
