#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <ctime>
#include <optional>

namespace rdmafs {

using Duration = std::chrono::steady_clock::duration;
using TimePoint = std::chrono::steady_clock::time_point;  // since this boot
using WallTime = std::chrono::system_clock::time_point;

// When something is next to be done; nothing stands for never.
using Due = std::optional<TimePoint>;

inline Due sooner(Due one, Due other) {
    return one && (!other || *one < *other) ? one : other;
}

// Calls wait(step), which says whether what it waits for has come, until it has or the patience is used up.
// Being stopped or starved for any time then uses up only one step.
template <class Wait>
void wait_in_steps(Duration patience, const Wait& wait) {
    constexpr Duration step = std::chrono::milliseconds(100);
    while (patience > Duration() && !wait(std::min(patience, step))) {
        patience -= step;
    }
}

// For poll(), where -1 is for ever.
inline int milliseconds_until(Due due, TimePoint now) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(due.value_or(now), now) - now);
    return due ? static_cast<int>(std::min<std::int64_t>(wait.count(), INT_MAX)) : -1;
}

// That this process may use. hardware_concurrency() would read /sys, which may be our own mount.
inline std::size_t processor_count() {
    std::array<cpu_set_t, 8> processors{};  // a kernel can have 8,192, and refuses a smaller set
    sched_getaffinity(0, sizeof processors, processors.data());
    return static_cast<std::size_t>(std::max(CPU_COUNT_S(sizeof processors, processors.data()), 1));
}

// That a process has used. 0 stands for this one.
inline Duration processor_time_of(pid_t process) {
    timespec used{};
    if (clockid_t clock = 0; clock_getcpuclockid(process, &clock) == 0) {
        clock_gettime(clock, &used);
    }
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace rdmafs
