#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "formatters/counter_meaning.hpp"
#include "netlink/devices.hpp"
#include "netlink/statistics.hpp"

// What netlink and sysfs say together, one record for each of an operator's questions.
namespace rdmafs {

struct Link {
    const Device* device = nullptr;
    PortNumber port{};
    std::optional<PortState> state;
    std::optional<PhysicalState> physical_state;
    std::optional<double> gigabits_per_second;
    std::optional<std::string> layer;
    std::optional<std::string> netdev;
    std::optional<std::uint64_t> lid;
    std::optional<Guid> guid;
    std::optional<std::string> pci_address;
    std::optional<std::uint64_t> numa_node;
};

struct GidEntry {
    std::uint64_t index = 0;
    AddressBytes gid{};
    std::optional<std::string> type;  // as gid_attrs/types has it
    std::optional<std::string> netdev;
};

enum class Fabric { unknown, infiniband, roce, iwarp };

struct PortGids {
    const Device* device = nullptr;
    PortNumber port{};
    Fabric fabric = Fabric::unknown;
    std::vector<GidEntry> entries;
};

struct CounterSet {
    const Device* device = nullptr;
    std::optional<PortNumber> port;  // absent for the device's own counters
    Readings readings;
    bool complete = true;
};

struct TrafficRates {
    std::optional<std::uint64_t> received_bytes_per_second;
    std::optional<std::uint64_t> sent_bytes_per_second;
    std::optional<std::chrono::duration<double>> interval;
};

struct Traffic {
    const Device* device = nullptr;
    PortNumber port{};
    TrafficTotals totals;
    TrafficRates rates;
};

struct Event {
    enum class Kind : std::uint8_t { added, removed, renamed, state, rate, flap, lost };

    std::chrono::system_clock::time_point time;
    std::optional<std::string> device;
    std::optional<PortNumber> port;
    Kind kind = Kind::lost;
    std::optional<std::string> detail;
};

// What a table's latest reading lacks.
struct Gap {
    std::string table;
    std::optional<std::string> device;  // absent for what belongs to no device, such as owners' names
    int error = 0;
};

struct PortMode {
    PortNumber port{};
    CounterMode mode;
};

struct DeviceMetrics {
    const Device* device = nullptr;
    bool readable = true;  // every query was answered
    std::vector<Link> links;
    std::vector<CounterSet> counters;
    std::vector<PortMode> modes;
    Counters resources;
    std::optional<Guid> node_guid;
    std::optional<std::string> firmware;
};

}  // namespace rdmafs
