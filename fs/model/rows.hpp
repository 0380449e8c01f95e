#pragma once

#include "fs/sample/past.hpp"
#include "fs/sample/sample.hpp"

// The rows of each report, from a sample and perhaps the past.
namespace rdmafs::model {

// Without the interfaces that only a search among the host's can tell.
Link link_of(const DeviceSample& device, const PortSample& port);

// A device without ports has one row too.
std::vector<Link> links_of(const DeviceSample& device, const Sample& sample);
std::vector<Link> links(const Sample& sample);

std::vector<PortGids> gids(const Sample& sample);

// That of its physical function, beside which a virtual one lies. Empty for a device on no PCI function.
std::string physical_directory(const Identity& identity);

std::vector<Topology> topology(const Sample& sample);

// Representors are left out. Before the sample has its Ethernet parts, the rows name the interfaces to ask.
std::vector<EthernetPort> ethernet_ports(const Sample& sample);
std::vector<EthernetPort> ethernet(const Sample& sample);

// The device's own, and then those of each port that has its own.
std::vector<CounterSet> counters_of(const DeviceSample& device, const Sample& sample, const Past& past);
std::vector<CounterSet> counters(const Sample& sample, const Past& past);

TrafficTotals totals_of(const Counts& counts);
// Between the first point and the last. None spans a fall, which is a reset or a wrap.
TrafficRates rates_over(std::span<const TrafficPoint> points);
std::vector<Traffic> traffic(const Sample& sample, const Past& past);

inline constexpr Part for_usage = objects_of_kind<Context>() | objects_of_kind<Cq>() | objects_of_kind<Mr>() |
                                  objects_of_kind<CmId>() | objects_of_kind<Qp>() | Part::owners_memory;

// Processes come first, then owners that have gone, then the kernel.
std::vector<Usage> processes(const Sample& sample);

// Likewise, and jobs with names before bare cgroups.
std::vector<JobUsage> jobs(const Sample& sample, const Past& past);

inline void add_to(std::optional<std::uint64_t>& sum, std::optional<std::uint64_t> more) {
    sum = more ? sum.value_or(0) + *more : sum;
}

}  // namespace rdmafs::model
