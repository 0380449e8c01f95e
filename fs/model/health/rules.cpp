#include "fs/model/health/rules.hpp"

#include <fmt/format.h>

#include "fs/model/health/acceptances.hpp"
#include "fs/model/health/checks.hpp"
#include "fs/model/health/counter_rules.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::rules {
namespace {

void check_firmware(Findings& findings, const LikePorts& group) {
    std::map<std::string, const DeviceFacts*> adapters;
    std::map<std::string, std::size_t> counts;
    for (const PhysicalPort& each : group) {
        const Adapter& adapter = each.device->adapter;
        if (adapter.firmware && !adapter.firmware->empty() &&
            adapters.emplace(adapter.device->name, each.device).second) {
            ++counts[*adapter.firmware];
        }
    }
    // Of versions that are equally common, the last in order is taken to be the newest.
    const auto usual =
        std::max_element(counts.rbegin(), counts.rend(),
                         [](const auto& left, const auto& right) { return left.second < right.second; });
    for (const auto& [name, device] : adapters) {
        if (device->adapter.firmware != usual->first) {
            findings.push_back(finding_on(*device, std::nullopt,
                                          {.check = "firmware",
                                           .found = device->adapter.firmware.value_or(""),
                                           .expected = usual->first}));
        }
    }
}

void check_expectations(Findings& findings, const std::vector<LikePorts>& groups, const Settings& settings) {
    for (const Expectation& expected : settings.expectations) {
        const auto meets = [&](const PhysicalPort& each) {
            const bool may_be_faster = each.rate() && each.rate() == each.device->traits.made_up_rate;
            return each.is_up() && (each.rate() >= expected.gigabits_per_second || may_be_faster);
        };
        Expectation found{0, expected.gigabits_per_second};
        for (const LikePorts& group : groups) {
            found.ports += static_cast<std::uint64_t>(std::ranges::count_if(group, meets));
        }
        if (found.ports < expected.ports) {
            findings.push_back({.severity = Severity::critical,
                                .check = "expected_ports",
                                .found = found.text(),
                                .expected = expected.text()});
        }
    }
}

Severity severity_of_trouble(const DeviceFacts& device, TimePoint now) {
    constexpr Duration hung_task = std::chrono::minutes(2);  // when the kernel itself complains of a lock
    const Adapter& adapter = device.adapter;
    const bool is_idle_function = adapter.ports == 0U && adapter.role && adapter.role != Role::pf;
    return is_idle_function || (device.blocked_since && now - *device.blocked_since < hung_task)
               ? Severity::note
               : Severity::critical;
}

void check_device(Findings& findings, const DeviceFacts& device, TimePoint now) {
    constexpr std::uint64_t most_returns = 1;
    const auto add = [&](std::optional<PortNumber> port, const Findings& found) {
        for (const Finding& finding : found) {
            findings.push_back(finding_on(device, port, finding));
        }
    };
    if (device.trouble) {
        add({}, {{severity_of_trouble(device, now), {}, {}, "unreadable", *device.trouble, "readable"}});
    }
    if (const std::uint64_t returns = total_of(device.returns); returns > most_returns) {
        add({}, {{.severity = Severity::warning,
                  .check = "device_flaps",
                  .found = fmt::format("{}/24h", returns),
                  .expected = fmt::format("<={}/24h", most_returns)}});
    }
    add({}, rise_findings(device.counters, std::nullopt));
    for (const PortFacts& port : device.ports) {
        // What a port without a cable counts is noise.
        if (port.past.was_up) {
            add(port.number, counter_findings(port));
        }
        if (device.adapter.role == Role::management) {
            check_management_port(findings, {&device, &port});
        }
    }
}

Findings findings_in(const NodeFacts& node, const Settings& settings) {
    Findings findings;
    for (const DeviceFacts& device : node.devices) {
        check_device(findings, device, node.now);
    }
    for (const MissingDevice& device : node.missing) {
        findings.push_back({.severity = device.may_be_in_a_pod || device.may_still_come ? Severity::note
                                                                                        : Severity::critical,
                            .device = device.name,
                            .check = "device_missing",
                            .found = "gone",
                            .expected = "present",
                            .pci_address = device.place.address()});
    }
    const std::vector<LikePorts> groups = like_ports(node);
    for (const LikePorts& group : groups) {
        check_links(findings, group, node);
        check_pcie_links(findings, group);
        check_firmware(findings, group);
    }
    check_physical(findings, node);
    if (node.trouble) {
        findings.push_back({.severity = Severity::critical,
                            .check = "unreadable",
                            .found = *node.trouble,
                            .expected = "readable"});
    } else {
        check_cards(findings, node);
        check_expectations(findings, groups, settings);
    }
    return findings;
}

// What a boot has yet to set up is no fault, unless it was one before.
bool may_still_settle(const Finding& finding, const Past& past) {
    constexpr std::array checks{"no_driver", "no_device",   "no_verbs",      "no_address",
                                "mtu",       "bond_member", "expected_ports"};
    return past.settling && std::ranges::count(checks, finding.check) > 0 &&
           !stood_before(*past.settling, finding);
}

bool has_an_excuse(const Finding& finding, const Past& past, const Settings& settings, WallTime now) {
    return std::ranges::any_of(settings.ignored,
                               [&](const Selector& each) { return each.covers(finding); }) ||
           std::ranges::any_of(past.acceptances,
                               [&](const Acceptance& each) { return accepts(each, finding, now); }) ||
           may_still_settle(finding, past);
}

void excuse(Finding& finding) {
    finding.is_excused = !finding.is_note_by_itself();
    finding.severity = Severity::note;
}

// What could not be looked at again has not been seen to clear. It counts no more than its device does.
std::optional<Finding> carried_over(Finding earlier, const NodeFacts& node, const Findings& findings) {
    if (node.trouble) {
        return earlier.check != "not_recording" ? std::optional(earlier) : std::nullopt;
    }
    const auto hides_it = [&](const Finding& each) {
        return each.device && each.device == earlier.device &&
               (each.check == "unreadable" ||
                (each.check == "device_missing" && each.pci_address == earlier.pci_address));
    };
    const auto cause = std::ranges::find_if(findings, hides_it);
    if (cause == findings.end() || earlier.check == "unreadable" || earlier.check == "device_missing") {
        return std::nullopt;
    }
    if (cause->check == "device_missing" && cause->severity == Severity::note) {
        excuse(earlier);
    }
    return earlier;
}

bool has_port_in_use(const NodeFacts& node) {
    const auto is_in_use = [](const PortFacts& port) { return port.past.was_up; };
    return std::ranges::any_of(node.devices, [&](const DeviceFacts& device) {
        return device.adapter.role != Role::management && std::ranges::any_of(device.ports, is_in_use);
    });
}

}  // namespace

void sort_findings(Findings& findings) {
    sort_by(findings, [](const Finding& each) {
        return std::tie(each.severity, each.device, each.port, each.check, each.expected, each.pci_address);
    });
}

Status status_by(const Findings& findings) {
    const auto worst = std::ranges::min_element(findings, {}, &Finding::severity);
    if (worst != findings.end() && worst->severity != Severity::note) {
        return worst->severity == Severity::critical ? Status::critical : Status::warning;
    }
    return Status::ok;
}

Verdict judge(const Sample& sample, const Past& past, const Settings& settings) {
    const NodeFacts node = facts_of(sample, past, settings);
    Findings findings = findings_in(node, settings);
    if (past.not_recording) {
        findings.push_back({.check = "not_recording", .found = *past.not_recording, .expected = "recording"});
    }
    const auto weigh = [&](Finding& finding) {
        if (has_an_excuse(finding, past, settings, sample.time.wall)) {
            excuse(finding);
        }
    };
    std::map<decltype(key_of({})), Finding> standing;
    for (Finding& finding : findings) {
        weigh(finding);
        finding.since = sample.time.wall;
        standing[key_of(finding)] = finding;
    }
    for (const Finding& earlier : past.verdict.findings) {
        if (const auto again = standing.find(key_of(earlier)); again != standing.end()) {
            again->second.since = earlier.since;
        } else if (const auto carried = carried_over(earlier, node, findings)) {
            weigh(standing[key_of(earlier)] = *carried);
        }
    }
    Verdict verdict{.findings = values_of(std::move(standing)), .time = sample.time.wall};
    sort_findings(verdict.findings);
    const Status worst = status_by(verdict.findings);
    verdict.status = worst == Status::ok && !has_port_in_use(node) ? Status::unknown : worst;
    return verdict;
}

}  // namespace rdmafs::rules
