#pragma once

#include <deque>
#include <map>

#include "formatters/rows/counters.hpp"
#include "fs/cache/clock.hpp"

namespace rdmafs {

// Turns successive totals into rates. A rate spans a second or more as soon as a sample that old
// exists, so a reader who comes just after another does not get a figure made of noise.
class TrafficMeter {
public:
    // Giving the same sample again changes nothing, and gives the same rates.
    TrafficRates measure(PortId port, TimePoint taken, const TrafficTotals& totals);

    void keep_only(const std::vector<Device>& devices);

private:
    struct Sample {
        TimePoint taken;
        TrafficTotals totals;
    };

    std::map<PortId, std::deque<Sample>> samples_;
};

}  // namespace rdmafs
