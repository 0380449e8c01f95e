#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formatters/parse.hpp"
#include "formatters/paths.hpp"

namespace rdmafs {

// Where a function is in the PCI tree.
struct PciPlace {
    std::string host_bridge;             // its directory in sysfs
    std::vector<std::string> addresses;  // from the root port down to the function itself

    static PciPlace of(std::string_view directory) {
        PciPlace place;
        for (; text::is_pci_address(last_component(directory)); directory = parent_path(directory)) {
            place.addresses.emplace(place.addresses.begin(), last_component(directory));
        }
        place.host_bridge = directory;
        return place;
    }

    // The function's own. Nothing if it is not on PCI.
    [[nodiscard]] std::optional<std::string> address() const {
        return addresses.empty() ? std::nullopt : std::optional(addresses.back());
    }

    [[nodiscard]] std::string directory() const {
        std::string path = host_bridge;
        for (const std::string& address : addresses) {
            path = join_path(path, address);
        }
        return path;
    }

    bool operator==(const PciPlace&) const = default;

    [[nodiscard]] bool is_behind_switch() const { return addresses.size() >= 4; }
    [[nodiscard]] bool shares_switch_with(const PciPlace& other) const {
        return is_behind_switch() && other.is_behind_switch() && addresses.front() == other.addresses.front();
    }
};

// The address without its function number.
inline std::string card_at(std::string_view address) {
    return std::string(address.substr(0, address.rfind('.')));
}

inline constexpr std::uint64_t mellanox = 0x15b3;

struct PciModel {
    std::optional<std::uint64_t> vendor;
    std::optional<std::uint64_t> device;
    std::optional<std::uint64_t> subsystem_vendor;
    std::optional<std::uint64_t> subsystem_device;

    auto operator<=>(const PciModel&) const = default;
};

// A physical function that matters to RDMA.
struct PciFunction {
    // A Data Direct function is an adapter's second way into the host, beside a GPU.
    enum class Kind : std::uint8_t { infiniband, ethernet, data_direct, gpu, other };

    Kind kind{};
    PciPlace place;
    PciModel model;
    std::optional<std::uint64_t> numa_node;
    std::optional<std::string> driver;
    bool has_device = false;  // in any network namespace
    bool has_interface = false;

    bool operator==(const PciFunction&) const = default;

    [[nodiscard]] const std::string& address() const { return place.addresses.back(); }
    // To a virtual machine, or to a program that drives it itself.
    [[nodiscard]] bool is_given_away() const {
        const std::string name = driver.value_or("");
        return name.find("vfio") != std::string::npos || name.find("uio") != std::string::npos ||
               name.find("stub") != std::string::npos || name == "pciback";
    }
    [[nodiscard]] bool is_adapter() const { return kind == Kind::infiniband || kind == Kind::ethernet; }
};

// What a card says of itself in its vital product data.
struct ProductData {
    bool manages_switches = false;
    std::optional<std::string> serial_number;

    bool operator==(const ProductData&) const = default;
};

}  // namespace rdmafs
