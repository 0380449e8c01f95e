#pragma once

#include <optional>
#include <vector>

#include "netlink/types.hpp"

namespace rdmafs {

// Handles that a driver keeps ready for fast registration of memory regions of one shape.
struct FrmrPool {
    // The shape. Its members are in the order in which the kernel sorts pools.
    struct Key {
        Switch address_translation = Switch::off;
        std::uint32_t access_flags = 0;
        std::uint64_t vendor_key = 0;
        std::optional<std::uint64_t> kernel_vendor_key;  // pools for the kernel's own use only
        std::uint64_t dma_blocks = 0;

        auto operator<=>(const Key&) const = default;
    };

    Key key;
    std::optional<std::uint32_t> queued;
    std::optional<std::uint64_t> in_use;
    std::optional<std::uint64_t> most_in_use;
    std::optional<std::uint32_t> pinned;
};

namespace netlink {

class Session;

// In the order of their keys. No driver is called.
std::vector<FrmrPool> query_frmr_pools(Session& session, DeviceIndex device);

}  // namespace netlink
}  // namespace rdmafs
