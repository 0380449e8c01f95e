#pragma once

#include "formatters/resource_tables.hpp"
#include "fs/queries/processes.hpp"
#include "fs/reports/facts.hpp"

// The kernel's objects, device by device, and their owners.
namespace rdmafs::report {

// Visits one device, whose failure is then the reader's; or all, of which some may fail.
void each_device(Request& request, std::optional<DeviceIndex> only,
                 const std::function<void(const Device&)>& visit);

template <class Object>
Inventory<Object> inventory(Request& request, std::optional<DeviceIndex> only) {
    Inventory<Object> found;
    each_device(request, only, [&](const Device& device) {
        found.push_back({&device, request.ask(objects_on<Object>(request, device))});
    });
    return found;
}

template <>
Inventory<QpCounter> inventory(Request& request, std::optional<DeviceIndex> only);

// How many objects of each kind it has; under cgroup=, how many the tenant has.
Counters object_counts(Request& request, const Device& device);
std::vector<DeviceSummary> summaries(Request& request, std::optional<DeviceIndex> only);
Inventory<FrmrPool> frmr_pools(Request& request, std::optional<DeviceIndex> only);

// Finds nothing if the interfaces cannot be read: connections are worth showing without them.
text::NetdevFinder netdevs(Request& request);

template <class Object>
void add_owners(std::set<ThreadId>& threads, std::span<const Object> objects) {
    std::optional<ThreadId> last;
    for (const Object& object : objects) {
        if (object.owner.thread && std::exchange(last, object.owner.thread) != object.owner.thread) {
            threads.insert(*last);
        }
    }
}

// Likewise, objects are worth showing without their owners.
const Processes& processes(Request& request, std::set<ThreadId> threads, ProcessDetail detail);

}  // namespace rdmafs::report
