#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace rdmafs::netlink {

// The ids about which nothing is known yet, as half-open ranges. At first that is all of them.
class IdGaps {
public:
    using Id = std::uint64_t;
    static constexpr Id end = Id{1} << 32U;

    void close(Id from, Id to) {
        auto gap = from < to ? gaps_.upper_bound(from) : gaps_.end();
        while (gap != gaps_.end() && gap->second < to) {
            const auto [gap_end, gap_start] = *gap;
            gap = gaps_.erase(gap);
            if (gap_start < from) {
                gaps_.emplace(from, gap_start);
            }
            if (to < gap_end) {
                gaps_.emplace(gap_end, to);
            }
        }
    }

    [[nodiscard]] bool contains(Id id) const { return id < end && next(id) == id; }

    // The lowest open id from `from` on, or `end`.
    [[nodiscard]] Id next(Id from) const {
        const auto gap = gaps_.upper_bound(from);
        return gap == gaps_.end() ? end : std::max(gap->second, from);
    }

    [[nodiscard]] Id size() const {
        Id total = 0;
        for (const auto& [gap_end, gap_start] : gaps_) {
            total += gap_end - gap_start;
        }
        return total;
    }

    [[nodiscard]] bool empty() const { return gaps_.empty(); }

private:
    std::map<Id, Id> gaps_{{end, 0}};  // from each gap's end to its start
};

}  // namespace rdmafs::netlink
