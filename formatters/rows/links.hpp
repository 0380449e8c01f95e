#pragma once

#include <array>

#include "netlink/addresses.hpp"
#include "netlink/devices.hpp"

// The rows of `adapters`, `links` and `gids`.
namespace rdmafs {

// Only a port can be a representor. Any other port has its device's role.
enum class Role : std::uint8_t { pf, vf, sf, smi, software, representor, management };

constexpr std::string_view name_of(Role role) {
    return std::array{"pf", "vf", "sf", "smi", "software", "representor", "management"}.at(raw(role));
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
    std::optional<std::string> pci_address;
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
    std::optional<std::uint64_t> manager_lid;
    std::vector<std::uint16_t> partition_keys;
};

// How well a RoCE GID serves a job as an IP address. Lower is better, and nothing is no good.
inline std::optional<int> rank_as_address(const AddressBytes& gid) {
    if (is_mapped_ipv4(gid)) {
        const bool link_local = gid[12] == 169 && gid[13] == 254;
        return link_local ? 1 : 0;
    }
    const bool routable = gid[0] != 0 && gid[0] < 0xfe;
    return routable ? std::optional(2) : std::nullopt;
}

struct GidEntry {
    std::uint64_t index = 0;
    AddressBytes gid{};
    std::optional<std::string> type;  // as gid_attrs/types has it
    std::optional<std::string> netdev;
};

enum class Fabric { unknown, infiniband, roce, iwarp };

constexpr bool is_ethernet(Fabric fabric) {
    return fabric == Fabric::roce || fabric == Fabric::iwarp;
}

struct PortGids {
    const Device* device = nullptr;
    PortNumber port{};
    Fabric fabric = Fabric::unknown;
    std::vector<GidEntry> entries;
    std::optional<std::uint64_t> suggested;  // an index
};

}  // namespace rdmafs
