#include "fs/reports/rules.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/history/port_changes.hpp"
#include "fs/reports/counter_rules.hpp"
#include "fs/reports/siblings.hpp"

namespace rdmafs::rules {
namespace {

// A subnet manager brings a port up within seconds of its link.
constexpr Duration time_to_come_up = std::chrono::seconds(30);
constexpr double most_falls_in_a_day = 1;

using Findings = std::vector<Finding>;

struct PhysicalPort {
    const DeviceFacts& device;
    const PortFacts& port;

    [[nodiscard]] Finding finding(Severity severity, const char* check, std::string found,
                                  std::string expected) const {
        return {severity,         device.adapter.device->name, port.number, check,
                std::move(found), std::move(expected)};
    }

    [[nodiscard]] Sibling as_sibling(std::optional<double> value) const {
        const auto function =
            static_cast<unsigned>(device.pci_address ? device.pci_address->back() - '0' : 0);
        return {value, {function, raw(port.number)}, device.pci_address.has_value()};
    }
};

using Group = std::vector<PhysicalPort>;

std::vector<Group> sibling_groups(const NodeFacts& node) {
    using Name = std::optional<std::string>;
    std::map<std::tuple<Name, Name, Name>, Group> by_kind;
    for (const DeviceFacts& device : node.devices) {
        for (const PortFacts& port : device.ports) {
            if (device.adapter.role == Role::pf && port.past.state) {
                by_kind[{device.adapter.driver, device.adapter.board, port.layer}].push_back({device, port});
            }
        }
    }
    std::vector<Group> groups;
    groups.reserve(by_kind.size());
    for (auto& [kind, group] : by_kind) {
        groups.push_back(std::move(group));
    }
    return groups;
}

template <class Measure>
std::vector<std::optional<double>> compare_siblings(const Group& group, Odd odd, const Measure& measure) {
    std::vector<Sibling> siblings;
    siblings.reserve(group.size());
    for (const PhysicalPort& each : group) {
        siblings.push_back(each.as_sibling(measure(each)));
    }
    return odd_ones(siblings, odd);
}

std::string state_text(const PortPast& past) {
    return text::name_or_number(past.state.value_or(PortState{})) +
           (past.physical_state ? ',' + text::name_or_number(*past.physical_state) : "");
}

std::string gigabits_text(double gigabits) {
    return text::decimal(gigabits) + "Gb/s";
}

void check_states(Findings& findings, const Group& group, const NodeFacts& node) {
    const auto most_are_up = compare_siblings(group, Odd::lower, [](const PhysicalPort& each) {
        return is_active(each.port.past.state) ? 1.0 : 0.0;
    });
    for (std::size_t at = 0; at < group.size(); ++at) {
        const PortPast& past = group[at].port.past;
        if (is_active(past.state)) {
            continue;
        }
        const bool is_coming_up =
            past.waiting_since && node.live && past.taken - *past.waiting_since < time_to_come_up;
        if (past.waiting_since && !is_coming_up && group[at].port.layer != "Ethernet") {
            findings.push_back(
                group[at].finding(Severity::critical, "no_subnet_manager", state_text(past), "ACTIVE"));
        } else if ((past.was_up || most_are_up[at]) && (!is_coming_up || past.is_recovering)) {
            findings.push_back(group[at].finding(past.was_up ? Severity::critical : Severity::warning,
                                                 "link_down", state_text(past), "ACTIVE"));
        }
    }
}

void check_rates(Findings& findings, const Group& group) {
    const auto rate_of = [](const PhysicalPort& each) {
        return is_active(each.port.past.state) ? each.port.past.rate : std::nullopt;
    };
    const auto usual = compare_siblings(group, Odd::lower_even_of_two, rate_of);
    for (std::size_t at = 0; at < group.size(); ++at) {
        const PortFacts& port = group[at].port;
        const auto rate = rate_of(group[at]);
        if (const auto expected = std::max(usual[at], port.past.best_rate);
            rate && expected && *rate < *expected) {
            findings.push_back(group[at].finding(Severity::warning, "link_rate",
                                                 gigabits_text(*rate) + (port.width ? ',' + *port.width : ""),
                                                 gigabits_text(*expected)));
        }
    }
}

// Of the falls between two samples that lie more than a day apart, a day's share counts.
double falls_in_a_day(const Growth& falls, TimePoint now) {
    double count = 0;
    for (const Rise& rise : falls.within(flap_window, now)) {
        const std::chrono::duration<double> span = std::max(rise.to - rise.from, flap_window);
        count += static_cast<double>(rise.amount) * (flap_window / span);
    }
    return std::round(count);
}

void check_flaps(Findings& findings, const Group& group, TimePoint now) {
    for (const PhysicalPort& each : group) {
        const PortPast& past = each.port.past;
        const double falls =
            std::max({falls_in_a_day(past.falls_seen, now), falls_in_a_day(past.link_downed.falls, now),
                      falls_in_a_day(past.carrier_downs.falls, now)});
        if (falls > most_falls_in_a_day && past.was_up) {
            findings.push_back(each.finding(Severity::warning, "link_flaps", fmt::format("{:.0f}/24h", falls),
                                            fmt::format("<={:.0f}/24h", most_falls_in_a_day)));
        }
    }
}

void check_mtus(Findings& findings, const Group& group) {
    const auto mtu_of = [](const PhysicalPort& each) {
        return is_active(each.port.past.state) && each.port.mtu
                   ? std::optional(static_cast<double>(*each.port.mtu))
                   : std::nullopt;
    };
    const auto usual = compare_siblings(group, Odd::different, mtu_of);
    const auto larger = compare_siblings(group, Odd::lower_even_of_two, mtu_of);
    for (std::size_t at = 0; at < group.size(); ++at) {
        if (const auto expected = usual[at] ? usual[at] : larger[at]) {
            findings.push_back(group[at].finding(Severity::warning, "mtu",
                                                 std::to_string(group[at].port.mtu.value_or(0)),
                                                 text::decimal(*expected)));
        }
    }
}

// InfiniBand's first three speeds are named by their signalling rate, of which a fifth is the line code.
double data_rate(const PortFacts& port) {
    const bool coded =
        port.layer == "InfiniBand" && (port.speed == "SDR" || port.speed == "DDR" || port.speed == "QDR");
    return port.past.rate.value_or(0) * (coded ? 8.0 / 10 : 1);
}

// A Socket Direct adapter feeds one port through several slots, whose devices have one system image.
std::map<Guid, std::size_t> slots_by_system_image(const Group& group) {
    std::set<std::pair<Guid, std::string>> slots;
    std::map<Guid, std::size_t> counts;
    for (const PhysicalPort& each : group) {
        const Guid image = each.device.system_image.value_or(Guid{});
        const std::string address = each.device.pci_address.value_or("");
        if (image != Guid{} && slots.emplace(image, address.substr(0, address.rfind('.'))).second) {
            ++counts[image];
        }
    }
    return counts;
}

// Siblings count only against a link that has trained low, and not against an older slot.
void check_pcie_links(Findings& findings, const Group& group) {
    const auto capacity_of = [](const PhysicalPort& each) {
        const auto& link = each.device.path.slowest;
        return link && is_active(each.port.past.state) ? std::optional(link->gigabits_per_second())
                                                       : std::nullopt;
    };
    const auto usual = compare_siblings(group, Odd::lower_even_of_two, capacity_of);
    auto slots = slots_by_system_image(group);
    std::set<const DeviceFacts*> reported;
    for (std::size_t at = 0; at < group.size(); ++at) {
        const DeviceFacts& device = group[at].device;
        const PciePath& path = device.path;
        const std::size_t sharing = std::max<std::size_t>(slots[device.system_image.value_or(Guid{})], 1);
        const double needed = data_rate(group[at].port) / static_cast<double>(sharing);
        const double capacity = capacity_of(group[at]).value_or(needed);
        if (path.slowest && (capacity < needed || (usual[at] && path.is_degraded)) &&
            reported.insert(&device).second) {
            findings.push_back(
                {Severity::warning, device.adapter.device->name, std::nullopt, "pcie_link",
                 fmt::format("{},{}GT/s,x{},{}", gigabits_text(std::floor(capacity)),
                             text::decimal(path.slowest->gigatransfers), path.slowest->width,
                             path.below_slowest.value_or("")),
                 gigabits_text(std::floor(capacity < needed ? needed : usual[at].value_or(0)))});
        }
    }
}

void check_firmware(Findings& findings, const Group& group) {
    std::map<std::string, const DeviceFacts*> adapters;
    std::map<std::string, std::size_t> counts;
    for (const PhysicalPort& each : group) {
        const Adapter& adapter = each.device.adapter;
        if (adapter.firmware && !adapter.firmware->empty() &&
            adapters.emplace(adapter.device->name, &each.device).second) {
            ++counts[*adapter.firmware];
        }
    }
    // Of versions that are equally common, the last in order is taken to be the newest.
    const auto usual =
        std::max_element(counts.rbegin(), counts.rend(),
                         [](const auto& left, const auto& right) { return left.second < right.second; });
    for (const auto& [name, device] : adapters) {
        if (device->adapter.firmware != usual->first) {
            findings.push_back({Severity::note, name, std::nullopt, "firmware",
                                device->adapter.firmware.value_or(""), usual->first});
        }
    }
}

void check_expectations(Findings& findings, const std::vector<Group>& groups, const Settings& settings) {
    for (const Expectation& expected : settings.expectations) {
        Expectation found{0, expected.gigabits_per_second};
        for (const Group& group : groups) {
            found.ports +=
                static_cast<std::uint64_t>(std::ranges::count_if(group, [&](const PhysicalPort& each) {
                    return is_active(each.port.past.state) &&
                           each.port.past.rate >= expected.gigabits_per_second;
                }));
        }
        if (found.ports < expected.ports) {
            findings.push_back({.severity = Severity::critical,
                                .check = "expected_ports",
                                .found = found.text(),
                                .expected = expected.text()});
        }
    }
}

void check_device(Findings& findings, const DeviceFacts& device) {
    const std::string& name = device.adapter.device->name;
    if (device.trouble) {
        const bool is_idle_function =
            device.adapter.ports == 0U && device.adapter.role && device.adapter.role != Role::pf;
        findings.push_back({is_idle_function ? Severity::note : Severity::critical, name, std::nullopt,
                            "unreadable", *device.trouble, "readable"});
    }
    for (Finding& finding : rise_findings(device.counters, std::nullopt)) {
        finding.device = name;
        findings.push_back(std::move(finding));
    }
    for (const PortFacts& port : device.ports) {
        // What a port without a cable counts is noise.
        for (Finding& finding : port.past.was_up ? counter_findings(port) : Findings()) {
            finding.device = name;
            finding.port = port.number;
            findings.push_back(std::move(finding));
        }
    }
}

}  // namespace

std::vector<Finding> findings_in(const NodeFacts& node, const Settings& settings) {
    Findings findings;
    if (node.trouble) {
        findings.push_back({.severity = Severity::critical,
                            .check = "unreadable",
                            .found = *node.trouble,
                            .expected = "readable"});
    }
    for (const DeviceFacts& device : node.devices) {
        check_device(findings, device);
    }
    for (const MissingDevice& device : node.missing) {
        findings.push_back({device.may_be_in_a_pod ? Severity::note : Severity::critical, device.name,
                            std::nullopt, "device_missing", "gone", "present"});
    }
    for (const std::string& address : node.driverless) {
        findings.push_back({Severity::critical, address, std::nullopt, "no_driver", "none", "a_driver"});
    }
    const std::vector<Group> groups = sibling_groups(node);
    for (const Group& group : groups) {
        check_states(findings, group, node);
        check_rates(findings, group);
        check_flaps(findings, group, node.now);
        check_mtus(findings, group);
        check_pcie_links(findings, group);
        check_firmware(findings, group);
    }
    if (!node.trouble) {
        check_expectations(findings, groups, settings);
    }
    for (Finding& finding : findings) {
        const auto covers = [&](const Exemption& exemption) {
            return exemption.covers(finding.check, finding.device);
        };
        finding.severity =
            std::ranges::any_of(settings.exemptions, covers) ? Severity::note : finding.severity;
    }
    return findings;
}

Status status_of(const NodeFacts& node, const std::vector<Finding>& findings) {
    const auto worst = std::ranges::min_element(findings, {}, &Finding::severity);
    if (worst != findings.end() && worst->severity != Severity::note) {
        return worst->severity == Severity::critical ? Status::critical : Status::warning;
    }
    const auto is_in_use = [](const PortFacts& port) { return port.past.was_up; };
    const bool has_judged = std::ranges::any_of(node.devices, [&](const DeviceFacts& device) {
        return std::ranges::any_of(device.ports, is_in_use);
    });
    return has_judged ? Status::ok : Status::unknown;
}

}  // namespace rdmafs::rules
