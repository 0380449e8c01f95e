#include <fmt/format.h>

#include <cmath>
#include <set>

#include "formatters/numbers.hpp"
#include "fs/model/health/checks.hpp"

namespace rdmafs::rules {
namespace {

// InfiniBand's first three speeds are named by their signalling rate, of which a fifth is the line code.
double data_rate(const PortFacts& port) {
    const Link& link = port.link;
    const bool coded =
        link.layer == "InfiniBand" && (link.speed == "SDR" || link.speed == "DDR" || link.speed == "QDR");
    return port.past.rate.value_or(0) * (coded ? 8.0 / 10 : 1);
}

// A Socket Direct adapter feeds one port through several slots, whose devices have one system image.
std::map<Guid, std::set<std::string>> slots_by_system_image(const LikePorts& group) {
    std::map<Guid, std::set<std::string>> slots;
    for (const PhysicalPort& each : group) {
        if (const Guid image = each.device->system_image.value_or(Guid{}); image != Guid{}) {
            slots[image].insert(card_at(each.device->adapter.pci_address.value_or("")));
        }
    }
    return slots;
}

std::optional<double> capacity_of(const PhysicalPort& each) {
    const auto& link = each.device->path.slowest;
    return link && each.is_up() ? std::optional(link->gigabits_per_second()) : std::nullopt;
}

}  // namespace

// Three things speak against a link: it is too slow for its port, it is slower than it was built to be, and
// like adapters have better. Any two are a fault. The first alone is a limit of the design.
void check_pcie_links(Findings& findings, const LikePorts& group) {
    const auto usual = compare_siblings(group, Odd::lower_even_of_two, capacity_of);
    auto slots = slots_by_system_image(group);
    std::set<const DeviceFacts*> reported;
    for (std::size_t at = 0; at < group.size(); ++at) {
        const DeviceFacts& device = *group[at].device;
        const PciePath& path = device.path;
        const std::size_t sharing =
            std::max<std::size_t>(slots[device.system_image.value_or(Guid{})].size(), 1);
        const double needed = data_rate(*group[at].port) / static_cast<double>(sharing);
        const double capacity = capacity_of(group[at]).value_or(needed);
        const bool is_too_slow = capacity < needed;
        const bool is_fault = is_too_slow ? path.is_degraded || usual[at] : path.is_degraded && usual[at];
        if (path.slowest && (is_fault || is_too_slow) && reported.insert(&device).second) {
            findings.push_back(finding_on(
                device, std::nullopt,
                {.severity = is_fault ? Severity::warning : Severity::note,
                 .check = "pcie_link",
                 .found = fmt::format("{},{}GT/s,x{},{}", text::gigabits(std::floor(capacity)),
                                      text::decimal(path.slowest->gigatransfers), path.slowest->width,
                                      path.below_slowest.value_or("")),
                 .expected = text::gigabits(std::floor(is_too_slow ? needed : usual[at].value_or(0)))}));
        }
    }
}

}  // namespace rdmafs::rules
