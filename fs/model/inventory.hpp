#pragma once

#include "formatters/resource_tables.hpp"
#include "fs/model/devices.hpp"
#include "netlink/lists.hpp"

// The kernel's objects, device by device. A table of one device fails with it. One of all goes without those
// that fail, unless they all do.
namespace rdmafs::model {

template <class Object>
Inventory<Object> inventory(const Sample& sample) {
    Inventory<Object> found;
    bool any_read = sample.devices.empty();
    for (const DeviceSample& device : sample.devices) {
        std::vector<const Got<std::vector<Object>>*> parts;
        if constexpr (std::is_same_v<Object, QpCounter>) {
            parts = list_of(device.ports, [](const PortSample& port) { return &port.qp_counters; });
        } else if constexpr (std::is_same_v<Object, FrmrPool>) {
            parts.push_back(&device.frmr_pools);
        } else {
            parts.push_back(&ObjectLists::of<Object>(device.objects));
        }
        // A device is left out whole, so that what is shown of it is complete.
        const auto failed =
            std::ranges::find_if(parts, [](const auto* part) { return part->error != nullptr; });
        if (failed != parts.end() && sample.need.device) {
            throw Error(*(*failed)->error);
        }
        any_read |= failed == parts.end();
        for (const auto* part : failed == parts.end() ? parts : decltype(parts)()) {
            found.push_back({&device.device, part->or_empty()});
        }
    }
    fail_unless(any_read, sample);
    return found;
}

// The kinds that the kernel's summary counts.
using CountedKinds = KindList<Pd, Cq, Qp, CmId, Mr, Context, Srq>;

// How many objects of each kind it has: by the kernel's summary or, for a tenant, by its own tables.
Counters object_counts(const DeviceSample& device);
std::vector<DeviceSummary> summaries(const Sample& sample);

// Finds nothing if the interfaces could not be read: connections are worth showing without them.
text::NetdevFinder netdevs(const Sample& sample);

}  // namespace rdmafs::model
