#pragma once

#include "formatters/rows/metrics.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

// It never fails for a device's sake: that it cannot be read is a metric too.
Metrics metrics(Request& request);

}  // namespace rdmafs::report
