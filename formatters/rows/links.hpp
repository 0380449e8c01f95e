#pragma once

#include <array>

#include "netlink/addresses.hpp"
#include "netlink/devices.hpp"

// The rows of `adapters`, `links` and `gids`.
namespace rdmafs {

// Only a port can be a representor. Any other port has its device's role.
enum class Role : std::uint8_t { pf, vf, sf, smi, software, representor };

constexpr std::string_view name_of(Role role) {
    return std::array{"pf", "vf", "sf", "smi", "software", "representor"}.at(raw(role));
}

constexpr bool is_active(std::optional<PortState> state) {
    return state == PortState::active || state == PortState::active_defer;
}

struct Adapter {
    const Device* device = nullptr;
    std::optional<Role> role;
    std::optional<std::string> parent;
    std::optional<std::string> driver;
    std::optional<std::string> board;
    std::optional<std::string> firmware;
    std::optional<std::uint64_t> ports;
};

struct Link {
    const Device* device = nullptr;
    std::optional<PortNumber> port;  // absent in the one row of a device without ports
    std::optional<Role> role;
    std::optional<PortState> state;
    std::optional<PhysicalState> physical_state;
    std::optional<double> gigabits_per_second;
    std::optional<std::string> width;
    std::optional<std::string> speed;
    std::optional<std::string> layer;
    std::optional<std::string> netdev;
    std::optional<std::uint64_t> lid;
    std::optional<Guid> guid;
    std::optional<std::string> pci_address;
    std::optional<std::uint64_t> numa_node;
};

struct GidEntry {
    std::uint64_t index = 0;
    AddressBytes gid{};
    std::optional<std::string> type;  // as gid_attrs/types has it
    std::optional<std::string> netdev;
};

enum class Fabric { unknown, infiniband, roce, iwarp };

struct PortGids {
    const Device* device = nullptr;
    PortNumber port{};
    Fabric fabric = Fabric::unknown;
    std::vector<GidEntry> entries;
    std::optional<std::uint64_t> suggested;  // an index
};

}  // namespace rdmafs
