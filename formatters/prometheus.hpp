#pragma once

#include "formatters/rows/metrics.hpp"

namespace rdmafs::text {

// The text exposition format. What is unknown has no series, and no label names a QP or a process.
std::string prometheus_metrics(const Metrics& all);

}  // namespace rdmafs::text
