#include <map>

#include "fs/model/health/like_ports.hpp"
#include "netlink/lists.hpp"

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

std::vector<std::optional<double>> compare_siblings(const LikePorts& group, Odd odd, const Measure& measure) {
    const auto values = list_of(group, measure);
    Histogram whole;
    std::map<PhysicalPort::Position, Histogram> by_position;
    for (std::size_t at = 0; at < group.size(); ++at) {
        if (const auto value = values[at]) {
            ++whole[*value];
            ++by_position[group[at].position()][*value];
        }
    }
    std::vector<std::optional<double>> usual(group.size());
    for (std::size_t at = 0; at < group.size(); ++at) {
        const PhysicalPort& each = group[at];
        const auto value = values[at];
        if (!value) {
            continue;
        }
        const Comparison all = compare(whole, *value, odd);
        const Comparison alike = compare(by_position[each.position()], *value, odd);
        const bool of_two = odd == Odd::lower_even_of_two && 2 * alike.against == alike.all &&
                            each.device->adapter.pci_address && (all.all == 2 || each.serves_gpu);
        // One other card's second port is no sign that this one's was meant to have a cable.
        const bool may_be_spare =
            odd == Odd::lower && each.position() > PhysicalPort::first && alike.against < 2;
        if (of_two || (!may_be_spare && 2 * all.against > all.all &&
                       (alike.all == 1 || 2 * alike.against > alike.all - 1))) {
            usual[at] = alike.against > 0 ? alike.usual : all.usual;
        }
    }
    return usual;
}

}  // namespace rdmafs::rules
