#pragma once

#include <optional>
#include <span>
#include <vector>

namespace rdmafs::rules {

// One of a group of like ports or adapters. Its position says which of its card's ports it is, because a
// card's second port is often used for something else than its first, or for nothing.
struct Sibling {
    using Position = std::pair<unsigned, unsigned>;  // function and port
    static constexpr Position first{0, 1};

    std::optional<double> value;  // absent if it takes no part
    Position position;
    bool has_own_slot = false;
    bool serves_gpu = false;
};

enum class Odd {
    lower,
    lower_even_of_two,  // also against one other card's port, or against half of the GPUs' rails
    different,
};

// For each one that stands out from most of the group, and from most of the others in its position, the
// value that is usual among those.
std::vector<std::optional<double>> odd_ones(std::span<const Sibling> group, Odd odd);

}  // namespace rdmafs::rules
