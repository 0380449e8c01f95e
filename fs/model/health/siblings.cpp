#include "fs/model/health/siblings.hpp"

#include <map>

namespace rdmafs::rules {
namespace {

using Histogram = std::map<double, std::size_t>;

struct Comparison {
    std::size_t all = 0;
    std::size_t against = 0;
    double usual = 0;
};

Comparison compare(const Histogram& histogram, double own, Odd odd) {
    Comparison result;
    std::size_t most = 0;
    for (const auto& [value, count] : histogram) {
        result.all += count;
        if (value > own || (value < own && odd == Odd::different)) {
            result.usual = count >= most ? value : result.usual;
            most = std::max(most, count);
            result.against = odd == Odd::different ? most : result.against + count;
        }
    }
    return result;
}

}  // namespace

std::vector<std::optional<double>> odd_ones(std::span<const Sibling> group, Odd odd) {
    Histogram whole;
    std::map<Sibling::Position, Histogram> by_position;
    for (const Sibling& each : group) {
        if (each.value) {
            ++whole[*each.value];
            ++by_position[each.position][*each.value];
        }
    }
    std::vector<std::optional<double>> usual;
    for (const Sibling& each : group) {
        usual.emplace_back();
        if (!each.value) {
            continue;
        }
        const Comparison all = compare(whole, *each.value, odd);
        const Comparison alike = compare(by_position[each.position], *each.value, odd);
        const bool of_two = odd == Odd::lower_even_of_two && 2 * alike.against == alike.all &&
                            each.has_own_slot && (all.all == 2 || each.serves_gpu);
        // One other card's second port is no sign that this one's was meant to have a cable.
        const bool may_be_spare = odd == Odd::lower && each.position > Sibling::first && alike.against < 2;
        if (of_two || (!may_be_spare && 2 * all.against > all.all &&
                       (alike.all == 1 || 2 * alike.against > alike.all - 1))) {
            usual.back() = alike.against > 0 ? alike.usual : all.usual;
        }
    }
    return usual;
}

}  // namespace rdmafs::rules
