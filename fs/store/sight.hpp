#pragma once

#include <functional>

#include "fs/sample/settings.hpp"
#include "fs/store/calendar.hpp"

namespace rdmafs::store {

// What a reader may see of the past: no more than of the present.
struct Sight {
    Settings settings;
    bool hides_owners = false;
    std::function<void()> on_progress = [] {};
};

// Those that still ran at `since`, or later, by their beginnings. A running job's record lags behind.
std::vector<RecordedJob> jobs_in_sight(const Records& records, const Calendar& calendar, const Sight& sight,
                                       Tick since = first_tick);

}  // namespace rdmafs::store
