#pragma once

#include "formatters/resource_tables.hpp"
#include "formatters/rows/cables.hpp"
#include "formatters/rows/counters.hpp"
#include "formatters/rows/ethernet.hpp"
#include "formatters/rows/events.hpp"
#include "formatters/rows/health.hpp"
#include "formatters/rows/history.hpp"
#include "formatters/rows/links.hpp"
#include "formatters/rows/metrics.hpp"
#include "formatters/rows/topology.hpp"
#include "formatters/rows/usage.hpp"
#include "formatters/table.hpp"

// The text of each report, from its rows.
namespace rdmafs::text {

std::string adapters_table(Format format, const std::vector<Adapter>& adapters);
std::string links_table(Format format, const std::vector<Link>& links);
std::string gids_table(Format format, const std::vector<PortGids>& ports);
std::string counters_table(Format format, const std::vector<CounterSet>& sets);
std::string errors_table(Format format, const std::vector<CounterSet>& sets);
std::string errors_over_span_table(Format format, const std::vector<CounterSet>& sets);
std::string traffic_table(Format format, const std::vector<Traffic>& ports);
std::string health_table(Format format, const Verdict& verdict);
std::string events_table(Format format, const std::vector<Event>& events);
// Those after the time, with single spaces between.
std::string event_fields(const Event& event);
std::string gaps_table(Format format, const std::vector<Gap>& gaps);

// The verdict in one line of plain words, of at most 200 characters before its newline.
std::string reason(const Verdict& verdict);

// The text exposition format. What is unknown has no series, and no label names a QP or a process.
std::string prometheus_metrics(const Metrics& all);

std::string topology_table(Format format, const std::vector<Topology>& adapters);
std::string ethernet_table(Format format, const std::vector<EthernetPort>& ports);
std::string ethernet_metrics(Format format, const std::vector<EthernetPort>& ports);

std::string cables_table(Format format, const std::vector<CableRow>& cables);
std::string cable_metrics(Format format, const CableMetrics& all);

// A row for each process, or kernel module, on each device that it uses.
std::string process_table(Format format, const std::vector<Usage>& rows);
std::string job_table(Format format, const std::vector<JobUsage>& rows);
std::string job_metrics(Format format, const std::vector<JobUsage>& rows);

std::string peer_table(Format format, const Inventory<CmId>& connections, const Processes& processes);

// The /proc/rdma_cm of 2009, byte for byte, except that a column widens rather than touch the next.
std::string cm_table(const Inventory<CmId>& inventory, const NetdevFinder& netdevs);

std::string boots_table(Format format, const std::vector<BootRun>& boots);
std::string job_runs_table(Format format, const std::vector<JobRun>& runs);
std::string timeline_table(Format format, const std::vector<TimelinePoint>& points);
std::string coverage_table(Format format, const std::vector<Coverage>& periods);

}  // namespace rdmafs::text
