#include "netlink/lists.hpp"

#include <algorithm>
#include <numeric>

namespace rdmafs {

std::vector<std::size_t> sorted_positions(std::size_t size,
                                          const std::function<bool(std::size_t, std::size_t)>& before) {
    std::vector<std::size_t> positions(size);
    std::iota(positions.begin(), positions.end(), std::size_t{0});
    const auto compare = [&](std::size_t left, std::size_t right) { return before(left, right); };
    // Nearly all of a table from the kernel arrives in order.
    const auto stragglers = std::is_sorted_until(positions.begin(), positions.end(), compare);
    std::stable_sort(stragglers, positions.end(), compare);
    std::inplace_merge(positions.begin(), stragglers, positions.end(), compare);
    return positions;
}

}  // namespace rdmafs
