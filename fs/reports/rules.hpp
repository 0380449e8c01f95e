#pragma once

#include "formatters/rows/health.hpp"
#include "formatters/rows/topology.hpp"
#include "fs/history/samples.hpp"
#include "fs/queries/settings.hpp"

// The health checks, as pure functions. rdmafs(5) says where each threshold comes from.
namespace rdmafs::rules {

struct CounterFacts {
    Reading reading;
    drivers::Symptom symptom = drivers::Symptom::none;
    std::vector<Rise> rises;  // within the window
};

struct PortFacts {
    PortNumber number{};
    std::optional<std::string> layer;
    std::optional<std::string> width;
    std::optional<std::string> speed;
    std::optional<std::uint64_t> mtu;
    PortPast past;                                      // with the present as its latest
    std::optional<std::vector<CounterFacts>> counters;  // absent if they were not asked for
};

struct DeviceFacts {
    Adapter adapter;
    std::optional<std::string> pci_address;
    std::optional<Guid> system_image;
    PciePath path;
    std::optional<std::string> trouble;  // why it is unreadable
    std::vector<PortFacts> ports;        // without representors
    std::vector<CounterFacts> counters;  // of the device as a whole
};

struct MissingDevice {
    std::string name;
    bool may_be_in_a_pod = false;
};

struct NodeFacts {
    TimePoint now;
    bool live = true;                    // otherwise a state has lasted for as long as one can tell
    std::optional<std::string> trouble;  // why the devices could not be listed
    std::vector<DeviceFacts> devices;
    std::vector<MissingDevice> missing;
    std::vector<std::string> driverless;  // PCI addresses
};

std::vector<Finding> findings_in(const NodeFacts& node, const Settings& settings);
Status status_of(const NodeFacts& node, const std::vector<Finding>& findings);

// Whether a check looks at this counter.
bool is_judged(std::string_view name, const drivers::Meaning& meaning);

}  // namespace rdmafs::rules
