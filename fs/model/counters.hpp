#pragma once

#include "fs/sample/past.hpp"
#include "fs/sample/sample.hpp"

namespace rdmafs::model {
// The device's own, and then those of each port that has its own.
std::vector<CounterSet> counters_of(const DeviceSample& device, const Sample& sample, const Past& past);
std::vector<CounterSet> counters(const Sample& sample, const Past& past);

TrafficTotals totals_of(const Counts& counts);
// Between the first point and the last. None spans a fall, which is a reset or a wrap.
TrafficRates rates_over(std::span<const TrafficPoint> points);
std::vector<Traffic> traffic(const Sample& sample, const Past& past);

}  // namespace rdmafs::model
