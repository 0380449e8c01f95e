#pragma once

#include <map>
#include <mutex>
#include <string>

#include "netlink/posix/clock.hpp"
#include "netlink/types.hpp"

namespace rdmafs {

// A port's tables of GIDs and of partition keys have hundreds of indices, of which the lowest free one is
// filled next. So after one whole reading it is enough to read as far as the first free index beyond all that
// were ever used. Any thread may call.
class Extents {
public:
    // `read` returns whether the index is in use, or nothing if there is no such index.
    template <class Read>
    void scan(DeviceIndex device, const std::string& table, TimePoint now, const Read& read) {
        std::unique_lock lock(mutex_);
        const auto is_old = [&](const auto& each) { return now - each.second.read_whole > trust; };
        // Those of devices that have left are never asked for again.
        if (now - swept_ > trust) {
            std::erase_if(extents_, is_old);
            swept_ = now;
        }
        const auto known = extents_.find({device, table});
        const bool is_whole = known == extents_.end() || is_old(*known);
        Extent extent = is_whole ? Extent{now} : known->second;
        lock.unlock();
        for (std::uint64_t index = 0; is_whole || index <= extent.end; ++index) {
            const std::optional<bool> is_used = read(index);
            if (!is_used) {
                break;
            }
            extent.end = *is_used ? std::max(extent.end, index + 1) : extent.end;
        }
        lock.lock();
        extents_[{device, table}] = extent;
    }

private:
    static constexpr Duration trust = std::chrono::minutes(10);

    struct Extent {
        TimePoint read_whole;
        std::uint64_t end = 0;  // beyond the highest index that was ever used
    };

    std::mutex mutex_;
    TimePoint swept_;
    std::map<std::pair<DeviceIndex, std::string>, Extent> extents_;
};

}  // namespace rdmafs
