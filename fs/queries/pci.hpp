#pragma once

#include "formatters/rows/topology.hpp"
#include "fs/queries/host_access.hpp"

// The PCI tree, from sysfs. Directories are from its root.
namespace rdmafs {

// Where a function is in the tree.
struct PciPlace {
    std::string host_bridge;             // its directory
    std::vector<std::string> addresses;  // from the root port down to the function itself

    static PciPlace of(std::string_view directory);
};

// The directories of all the functions.
std::vector<std::string> pci_functions(const FileTree& sysfs);

namespace query {

struct PathToRoot {
    struct Answer {
        PciePath path;
        std::optional<std::string> cpus;
        bool is_hidden = true;  // by a virtual machine, or by what was left out of a saved tree
    };
    static constexpr const cache::Lane& lane = lanes::pci;
    static constexpr Reuse reuse = Reuse::structure;
    std::string function_directory;
    auto operator<=>(const PathToRoot&) const = default;
    [[nodiscard]] std::string topic() const { return function_directory; }
    Answer run(HostAccess& host) const;
};

// The physical functions that matter beside the adapters.
struct PciFunctions {
    struct Gpu {
        PciPlace place;
        std::optional<std::uint64_t> numa_node;
    };
    struct Answer {
        std::vector<Gpu> gpus;
        std::vector<std::string> driverless;  // InfiniBand controllers, by address
    };
    static constexpr const cache::Lane& lane = lanes::pci;
    static constexpr Reuse reuse = Reuse::structure;
    auto operator<=>(const PciFunctions&) const = default;
    static std::string topic() { return "PCI functions"; }
    static Answer run(HostAccess& host);
};

}  // namespace query
}  // namespace rdmafs
