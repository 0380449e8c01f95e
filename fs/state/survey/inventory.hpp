#pragma once

#include "formatters/process_table.hpp"
#include "fs/state/source/sysfs.hpp"

// Gathers the kernel's objects, device by device.
namespace rdmafs::survey {

// Visits one device, whose failure is then the reader's; or all, of which some may fail.
void each_device(View& view, std::optional<DeviceIndex> only,
                 const std::function<void(const Device&)>& visit);

template <class Object>
Inventory<Object> inventory(View& view, std::optional<DeviceIndex> only) {
    Inventory<Object> found;
    each_device(view, only, [&](const Device& device) {
        found.push_back({&device, source::objects<Object>(view, device)});
    });
    return found;
}

template <>
Inventory<QpCounter> inventory(View& view, std::optional<DeviceIndex> only);

std::vector<DeviceSummary> summaries(View& view, std::optional<DeviceIndex> only);
std::vector<DeviceHoldings> holdings(View& view);

// Finds nothing if the interfaces cannot be read: connections are worth showing without them.
text::NetdevFinder netdevs(View& view);

}  // namespace rdmafs::survey
