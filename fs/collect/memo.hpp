#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "fs/collect/query.hpp"

namespace rdmafs {

// Single values that cost a query of the hardware. Parts and files that overlap in them share them here, one
// by one, so each is read only when it is wanted and stale. Any thread may call.
template <class Value>
class Memo {
public:
    struct Cell {
        Value value{};
        std::unique_ptr<const Error> error;
        cache::Serial asked{};
        TimePoint taken;
        TimePoint expires = TimePoint::min();
        unsigned failures = 0;  // in a row
        bool is_held = false;
    };

    // One thread holds a cell while it asks the hardware, so that whoever comes next can use the answer.
    auto hold(DeviceIndex device, const std::string& name) {
        const auto release = [this](Cell* cell) {
            const std::lock_guard lock(mutex_);
            cell->is_held = false;
            released_.notify_all();
        };
        std::unique_lock lock(mutex_);
        Cell* cell = nullptr;
        released_.wait(lock, [&] { return !std::exchange((cell = &cells_[name][device])->is_held, true); });
        return std::unique_ptr<Cell, decltype(release)>(cell, release);
    }

    void sweep(TimePoint now) {
        const std::lock_guard lock(mutex_);
        for (auto& [name, cells] : cells_) {
            std::erase_if(cells, [&](const auto& of_device) {
                const Cell& cell = of_device.second;
                return !cell.is_held &&
                       cell.expires <= now - (cell.error ? cache::failure_memory : Duration());
            });
        }
        std::erase_if(cells_, [](const auto& named) { return named.second.empty(); });
    }

private:
    std::mutex mutex_;
    std::condition_variable released_;
    std::unordered_map<std::string, std::map<DeviceIndex, Cell>> cells_;  // most devices have the same names
};

// What a file of sysfs holds.
struct Contents {
    std::string bytes;
    int refusal = 0;  // the errno with which sysfs says that there is no value
};

}  // namespace rdmafs
