#pragma once

#include "formatters/resource_tables.hpp"

namespace rdmafs {

// A kind is absent where the kernel lacks it, or where it could not be read.
struct DeviceHoldings {
    const Device* device = nullptr;
    std::optional<std::span<const Qp>> qps;
    std::optional<std::span<const Cq>> cqs;
    std::optional<std::span<const Mr>> mrs;
    std::optional<std::span<const CmId>> cm_ids;
    std::optional<std::span<const Context>> contexts;

    // Calls `visit` with each kind that is present.
    template <class Visit>
    void each_kind(const Visit& visit) const {
        const auto one = [&](const auto& objects) {
            if (objects) {
                visit(*objects);
            }
        };
        one(qps), one(cqs), one(mrs), one(cm_ids), one(contexts);
    }
};

namespace text {

// A row for each process, or kernel module, on each device that it uses.
std::string process_table(Format format, const std::vector<DeviceHoldings>& holdings,
                          const Processes& processes);

}  // namespace text
}  // namespace rdmafs
