#pragma once

#include <functional>

#include "formatters/rows/counters.hpp"
#include "formatters/rows/health.hpp"
#include "formatters/rows/links.hpp"
#include "netlink/statistics.hpp"

namespace rdmafs {

struct PortMode {
    PortNumber port{};
    CounterMode mode;
};

struct DeviceMetrics {
    Adapter adapter;
    bool readable = true;  // every query was answered
    std::vector<Link> links;
    std::vector<CounterSet> counters;
    std::vector<PortMode> modes;
    Counters resources;
    std::optional<Guid> node_guid;
};

struct Metrics {
    const Verdict& verdict;
    // One at a time, because the rows of all would be nearly as large as their text.
    std::size_t devices = 0;
    std::function<DeviceMetrics(std::size_t)> of_device;
};

}  // namespace rdmafs
