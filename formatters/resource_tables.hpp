#pragma once

#include <span>

#include "formatters/netdev_finder.hpp"
#include "formatters/owners.hpp"
#include "netlink/devices.hpp"
#include "netlink/frmr_pools.hpp"

namespace rdmafs {

template <class Object>
struct DeviceObjects {
    const Device* device = nullptr;
    std::span<const Object> objects;
};

template <class Object>
using Inventory = std::vector<DeviceObjects<Object>>;

using AnyInventory = ResourceKinds::Variant<Inventory>;

struct DeviceSummary {
    const Device* device = nullptr;
    Counters counts;
    const Counters* maxima = nullptr;
};

namespace text {

// What the rows of a resource table refer to, but do not hold.
struct Surroundings {
    const Processes& processes;
    const NetdevFinder& netdevs;
};

std::string resource_table(Format format, const AnyInventory& inventory, const Surroundings& surroundings);

std::string summary_table(Format format, const std::vector<DeviceSummary>& summaries);
std::string frmr_pools_table(Format format, const Inventory<FrmrPool>& pools);
std::string bindings_table(Format format, const Inventory<QpCounter>& ports);

}  // namespace text
}  // namespace rdmafs
