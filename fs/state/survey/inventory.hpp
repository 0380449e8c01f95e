#pragma once

#include <set>

#include "formatters/process_table.hpp"
#include "fs/state/host/procfs.hpp"
#include "fs/state/source/sysfs.hpp"

// Gathers the kernel's objects, and finds out who owns them.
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

template <class Object>
void add_owners(std::set<ThreadId>& threads, std::span<const Object> objects) {
    for (const Object& object : objects) {
        if (object.owner.thread) {
            threads.insert(*object.owner.thread);
        }
    }
}

// On a worker. Tells no more than `hidepid` and the options allow.
Processes look_up(Probe& probe, const std::set<ThreadId>& threads, ProcessDetail detail);

// The same for one owner, through the cache; nullptr if it has gone.
const Process* process(View& view, const Owner& owner);

}  // namespace rdmafs::survey
