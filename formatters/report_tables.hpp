#pragma once

#include "formatters/rows/counters.hpp"
#include "formatters/rows/events.hpp"
#include "formatters/rows/links.hpp"
#include "formatters/table.hpp"

namespace rdmafs::text {

std::string adapters_table(Format format, const std::vector<Adapter>& adapters);
std::string links_table(Format format, const std::vector<Link>& links);
std::string gids_table(Format format, const std::vector<PortGids>& ports);
std::string counters_table(Format format, const std::vector<CounterSet>& sets);
std::string errors_table(Format format, const std::vector<CounterSet>& sets);
std::string traffic_table(Format format, const std::vector<Traffic>& ports);
std::string events_table(Format format, const std::vector<Event>& events);
std::string gaps_table(Format format, const std::vector<Gap>& gaps);

}  // namespace rdmafs::text
