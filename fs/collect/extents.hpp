#pragma once

#include <map>
#include <mutex>
#include <string>

#include "netlink/posix/clock.hpp"
#include "netlink/types.hpp"

namespace rdmafs {

// A port's tables of GIDs and of partition keys have hundreds of slots, of which the lowest free one is
// filled next. So after one whole reading it is enough to read as far as the first free slot beyond all that
// were ever used. Any thread may call.
class Extents {
public:
    // `read` returns whether the slot is in use, or nothing if there is no such slot.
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
        for (std::uint64_t slot = 0; is_whole || slot <= extent.slots; ++slot) {
            const std::optional<bool> is_used = read(slot);
            if (!is_used) {
                break;
            }
            extent.slots = *is_used ? std::max(extent.slots, slot + 1) : extent.slots;
        }
        lock.lock();
        extents_[{device, table}] = extent;
    }

private:
    static constexpr Duration trust = std::chrono::minutes(10);

    struct Extent {
        TimePoint read_whole;
        std::uint64_t slots = 0;
    };

    std::mutex mutex_;
    TimePoint swept_;
    std::map<std::pair<DeviceIndex, std::string>, Extent> extents_;
};

}  // namespace rdmafs
