#pragma once

#include "formatters/rows/ethernet.hpp"
#include "formatters/rows/health.hpp"
#include "formatters/rows/pci.hpp"
#include "formatters/rows/topology.hpp"
#include "fs/sample/past.hpp"
#include "fs/sample/sample.hpp"
#include "fs/sample/settings.hpp"

// All that the rules judge: what was read, and what is remembered.
namespace rdmafs::rules {

using Findings = std::vector<Finding>;

struct CounterFacts {
    const Count& now;
    const CounterPast& past;
    std::span<const Rise> rises;  // within the window
    std::span<const Rise> rises_in_an_hour;

    [[nodiscard]] const std::string& name() const { return now.counter->name; }
    [[nodiscard]] const drivers::Meaning& meaning() const { return now.counter->meaning; }
};

struct CarrierFacts {
    const Carrier& now;
    const CarrierPast& past;
    std::span<const Rise> crc_errors;  // within the window
};

struct PortFacts {
    PortNumber number{};
    Link link;
    const PortPast& past;                               // with the present as its latest
    std::optional<std::vector<CounterFacts>> counters;  // absent if they were not asked for
    const PortInterface* interface = nullptr;
    std::vector<CarrierFacts> carriers;
    std::optional<bool> has_address;
    bool is_plane = false;  // one of several uplinks of a device in switchdev mode
};

struct DeviceFacts {
    Adapter adapter;
    drivers::Traits traits;
    std::optional<Guid> system_image;
    PciPlace place;
    PciePath path;
    std::optional<std::string> trouble;  // why it is unreadable
    Due blocked_since;                   // if that is only the lock on network configuration
    std::span<const Rise> returns;       // after it had gone, within a day
    std::vector<PortFacts> ports;        // without representors
    std::vector<CounterFacts> counters;  // of the device as a whole
    const PhysicalPast* physical = nullptr;
};

struct MissingDevice {
    std::string name;
    PciPlace place;
    bool may_be_in_a_pod = false;
    bool may_still_come = false;  // after a boot
};

struct NodeFacts {
    TimePoint now;
    bool can_wait = true;  // otherwise a state has lasted for as long as one can tell
    const Settling* settling = nullptr;
    std::optional<std::string> trouble;  // why the devices could not be listed
    std::vector<DeviceFacts> devices;
    std::vector<MissingDevice> missing;
    std::span<const PciFunction> functions;
    Duration window{};
};

// They refer to both. The past has been told of the sample.
NodeFacts facts_of(const Sample& sample, const Past& past, const Settings& settings);

// Whether a device that has gone should still be here.
bool is_missed(const DevicePast& gone, const Sample& sample);

inline Finding finding_on(const DeviceFacts& device, std::optional<PortNumber> port, Finding finding) {
    finding.device = device.adapter.device->name;
    finding.port = port;
    finding.pci_address = device.adapter.pci_address;
    return finding;
}

// Whether `some` are at least three quarters of `all`.
constexpr bool is_nearly_all(std::size_t some, std::size_t all) {
    return some > 0 && 4 * some >= 3 * all;
}

}  // namespace rdmafs::rules
