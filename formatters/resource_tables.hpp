#pragma once

#include <span>
#include <unordered_map>

#include "formatters/addresses.hpp"
#include "formatters/table.hpp"
#include "netlink/devices.hpp"
#include "netlink/statistics.hpp"

namespace rdmafs {

// The name and cgroup are absent where /proc would hide them.
struct Process {
    ProcessId pid{};
    std::optional<std::string> comm;
    std::optional<std::string> cgroup;
};

// By the thread ids that the kernel reports. A thread that has gone has no entry.
using Processes = std::unordered_map<ThreadId, Process>;

template <class Object>
struct DeviceObjects {
    const Device* device = nullptr;
    std::span<const Object> objects;
};

template <class Object>
using Inventory = std::vector<DeviceObjects<Object>>;

template <class... Objects>
std::variant<Inventory<Objects>...> inventory_of_one(const std::tuple<Objects...>&);
using AnyInventory = decltype(inventory_of_one(std::declval<ResourceKinds>()));

struct DeviceSummary {
    const Device* device = nullptr;
    const Counters* counts = nullptr;
};

namespace text {

// What the rows of a resource table refer to, but do not hold.
struct Surroundings {
    Processes processes;
    NetdevFinder netdevs;
};

const Process* process_of(const Owner& owner, const Processes& processes);
Cell owner_pid(const Owner& owner, const Processes& processes);
Cell owner_name(const Owner& owner, const Processes& processes);

std::string resource_table(Format format, const AnyInventory& inventory, const Surroundings& surroundings);

std::string summary_table(Format format, const std::vector<DeviceSummary>& summaries);
std::string bindings_table(std::span<const QpCounter> counters);

}  // namespace text
}  // namespace rdmafs
