#pragma once

#include "formatters/rows/reports.hpp"
#include "fs/state/view.hpp"

namespace rdmafs::survey {

// All that the metrics tell. It never fails for a device's sake: that it cannot be read is a metric too.
std::vector<DeviceHealth> health(View& view);

}  // namespace rdmafs::survey
