#pragma once

#include "fs/reports/engine.hpp"

// What could not be read. A request remembers each failure that it was told, whoever caught it, so no
// report can lose one.
namespace rdmafs::report {

// What the request has gone without so far, one for each device, and one for the host.
std::vector<Gap> gaps(Request& request, const std::string& table);

// Asks again for those of the device's tables that last failed, so that trouble_with() knows of them.
void retry_failed_tables(Request& request, const Device& device);

// Why the device counts as unreadable: it has no ports, it has failed this request, or someone's query
// of it has stalled.
std::optional<Error> trouble_with(Request& request, const Device& device);

}  // namespace rdmafs::report
