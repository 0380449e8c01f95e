#pragma once

#include "formatters/rows/usage.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

Holdings holdings(Request& request);
JobHoldings jobs(Request& request);

}  // namespace rdmafs::report
