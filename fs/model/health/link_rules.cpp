#include <fmt/format.h>

#include <cmath>

#include "formatters/causes.hpp"
#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "fs/model/health/acceptances.hpp"
#include "fs/model/health/checks.hpp"

namespace rdmafs::rules {
namespace {

std::string state_text(const PortPast& past) {
    return text::name_or_number(past.state.value_or(PortState{})) +
           (past.physical_state ? ',' + text::name_or_number(*past.physical_state) : "");
}

// What the kernel keeps from before the mount. A port that falls keeps its LID and its manager's, and an
// interface counts each time that its carrier came. Nothing if neither was saved.
std::optional<bool> has_had_link(const PortFacts& port) {
    constexpr std::uint64_t no_lid = 0xffff;
    if (const Link& link = port.link; link.layer != "Ethernet" && link.lid) {
        return link.lid != 0U && link.lid != no_lid && link.manager_lid != 0U && link.manager_lid != no_lid;
    }
    std::optional<bool> has_had;
    for (const CarrierFacts& carrier : port.carriers) {
        has_had =
            carrier.now.times_up ? std::optional(has_had == true || carrier.now.times_up > 0U) : has_had;
    }
    return has_had;
}

// Of the like ports that have one position on their cards.
struct PortTally {
    std::size_t all = 0;
    std::size_t up = 0;
    std::size_t up_or_fallen = 0;
    std::size_t cabled = 0;
};

std::map<PhysicalPort::Position, PortTally> tally_by_position(const LikePorts& group) {
    std::map<PhysicalPort::Position, PortTally> tallies;
    for (const PhysicalPort& each : group) {
        const PortPast& past = each.port->past;
        const bool had_link = has_had_link(*each.port) == true;
        const bool is_switched_off = each.port->interface && each.port->interface->is_switched_off;
        PortTally& tally = tallies[each.position()];
        ++tally.all;
        tally.up += each.is_up() ? 1U : 0U;
        tally.up_or_fallen += each.is_up() || (had_link && !is_switched_off) ? 1U : 0U;
        tally.cabled += past.was_up || past.waiting_since || had_link ? 1U : 0U;
    }
    return tallies;
}

// Many systems try every interface while they boot. So one that is switched off was in use only if those
// like it still are.
bool was_in_use(const PhysicalPort& port, const PortTally& alike) {
    return port.port->past.was_up || (has_had_link(*port.port) == true && alike.up_or_fallen > 0);
}

// Nodes are sold with half or a quarter of their rails cabled, but not with one of eight. And where nothing
// tells whether ports ever had a cable, only the half is taken on trust.
bool are_too_few_up(const PhysicalPort& port, const PortTally& alike) {
    return port.position() == PhysicalPort::first && alike.all >= 4 && alike.up > 0 &&
           (has_had_link(*port.port).has_value() ? port.serves_gpu && 8 * alike.cabled <= alike.all
                                                 : 2 * alike.up < alike.all);
}

// Such a port gets no time to come up, or a reboot would return its node to service unrepaired.
bool was_faulty_before_boot(const PhysicalPort& port, const NodeFacts& node) {
    const auto stood = [&](const char* check) {
        return stood_before(*node.settling, port.finding(Severity::critical, check, {}, {}));
    };
    return node.settling != nullptr && (stood("link_down") || stood("no_subnet_manager"));
}

void check_states(Findings& findings, const LikePorts& group, const NodeFacts& node) {
    const auto most_are_up = compare_siblings(
        group, Odd::lower, [](const PhysicalPort& each) { return each.is_up() ? 1.0 : 0.0; });
    const auto tallies = tally_by_position(group);
    for (std::size_t at = 0; at < group.size(); ++at) {
        const PhysicalPort& each = group[at];
        const PortTally& alike = tallies.at(each.position());
        const PortPast& past = each.port->past;
        const bool gets_time = !was_faulty_before_boot(each, node);
        const auto is_recent = [&](Due since) {
            return since && node.can_wait && past.taken - *since < time_to_come_up;
        };
        const bool is_booting = past.is_restarting && node.settling != nullptr && gets_time;
        if (is_booting && !each.is_up() && was_in_use(each, alike)) {
            findings.push_back(each.finding(Severity::note, "link_down", state_text(past), "ACTIVE"));
        }
        if (each.is_up() || (is_recent(past.restarted) && gets_time) || is_booting) {
            continue;
        }
        const bool is_coming_up = is_recent(past.waiting_since);
        if (past.waiting_since && !is_coming_up && each.port->link.layer != "Ethernet") {
            findings.push_back(
                each.finding(Severity::critical, "no_subnet_manager", state_text(past), "ACTIVE"));
        } else if (is_coming_up && !past.is_recovering && gets_time) {
            continue;
        } else if (was_in_use(each, alike)) {
            findings.push_back(each.finding(Severity::critical, "link_down", state_text(past), "ACTIVE"));
        } else if (most_are_up[at] || each.port->has_address == true || are_too_few_up(each, alike)) {
            findings.push_back(each.finding(Severity::warning, "link_down", state_text(past), "ACTIVE"));
        }
    }
}

// Before XDR, no InfiniBand cable or switch gives a host one lane on purpose.
std::optional<double> rate_of_all_lanes(const PhysicalPort& each) {
    constexpr double lanes = 4;
    constexpr double ndr_lane = 100;
    const Link& link = each.port->link;
    return link.layer == "InfiniBand" && link.width == "1X" && each.rate() && each.rate() <= ndr_lane
               ? std::optional(lanes * *each.rate())
               : std::nullopt;
}

void check_rates(Findings& findings, const LikePorts& group) {
    const auto usual = compare_siblings(group, Odd::lower_even_of_two, &PhysicalPort::rate);
    for (std::size_t at = 0; at < group.size(); ++at) {
        const PortFacts& port = *group[at].port;
        const auto rate = group[at].rate();
        const auto seen = std::max(usual[at], port.past.best_rate);
        if (const auto expected = seen > rate ? seen : rate_of_all_lanes(group[at]);
            rate && expected > rate) {
            findings.push_back(
                group[at].finding(Severity::warning, "link_rate",
                                  text::gigabits(*rate) + (port.link.width ? ',' + *port.link.width : ""),
                                  text::gigabits(*expected)));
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

// Each member of a bond is a cause of its own.
void check_flaps(Findings& findings, const PhysicalPort& each, TimePoint now) {
    constexpr double most_in_a_day = 1;
    const PortPast& past = each.port->past;
    Findings causes;
    const auto add = [&](double falls, const std::string& member) {
        if (falls > most_in_a_day && past.was_up) {
            causes.push_back(each.finding(Severity::warning, "link_flaps",
                                          fmt::format("{:.0f}/24h{}", falls, member),
                                          fmt::format("<={:.0f}/24h", most_in_a_day)));
        }
    };
    const bool is_bond = each.port->carriers.size() > 1;
    double of_carriers = 0;
    bool hardware_counts = false;
    for (const CarrierFacts& carrier : each.port->carriers) {
        const double falls = std::max(falls_in_a_day(carrier.past.link_downs.falls, now),
                                      falls_in_a_day(carrier.past.carrier_downs.falls, now));
        hardware_counts |= carrier.past.has_link_downs;
        of_carriers = std::max(of_carriers, falls);
        if (is_bond) {
            add(falls, ',' + carrier.now.name);
        }
    }
    const double of_port = std::max(falls_in_a_day(past.link_downed.falls, now),
                                    hardware_counts ? 0 : falls_in_a_day(past.falls_seen, now));
    if (!is_bond || of_port > of_carriers) {
        add(std::max(of_port, of_carriers), "");
    }
    if (!causes.empty()) {
        findings.push_back(joined(causes));
    }
}

bool has_address(const PhysicalPort& each) {
    return each.is_up() && each.port->has_address == true;
}

// A bond lends its address only to the members that it uses, and an interface in a pod is out of sight.
void check_addresses(Findings& findings, const LikePorts& group) {
    const auto should_have_one = [](const PhysicalPort& each) {
        const PortFacts& port = *each.port;
        return has_address(each) ||
               (each.is_up() && port.has_address && port.interface && !port.interface->is_bonded);
    };
    struct Addresses {
        std::size_t expected = 0;
        std::size_t found = 0;
    };
    Addresses in_group;
    std::map<PhysicalPort::Position, Addresses> by_position;
    for (const PhysicalPort& each : group) {
        for (Addresses* sum : {&in_group, &by_position[each.position()]}) {
            sum->expected += should_have_one(each) ? 1U : 0U;
            sum->found += has_address(each) ? 1U : 0U;
        }
    }
    for (const PhysicalPort& each : group) {
        if (!should_have_one(each) || has_address(each)) {
            continue;
        }
        const auto [alike, addressed] = by_position.at(each.position());
        if (is_nearly_all(addressed, alike) ||
            (addressed > 0 && addressed + 1 == alike && is_nearly_all(in_group.found, in_group.expected))) {
            findings.push_back(each.finding(Severity::warning, "no_address", "none", "an_address"));
        }
    }
}

// Where some have an address, the rest are unused. Where none has, they all may be, so it takes a majority.
void check_mtus(Findings& findings, const LikePorts& group) {
    const bool any_address = std::ranges::any_of(group, has_address);
    const auto mtu_in_use = [&](const PhysicalPort& each) {
        return any_address && each.port->has_address == false ? std::nullopt : each.mtu();
    };
    const auto usual = compare_siblings(group, Odd::different, mtu_in_use);
    const auto larger = compare_siblings(group, Odd::lower_even_of_two, mtu_in_use);
    for (std::size_t at = 0; at < group.size(); ++at) {
        if (const auto expected =
                usual[at] || group[at].port->has_address == false ? usual[at] : larger[at]) {
            findings.push_back(group[at].finding(Severity::warning, "mtu",
                                                 text::decimal(group[at].mtu().value_or(0)),
                                                 text::decimal(*expected)));
        }
    }
}

void check_bond(Findings& findings, const PhysicalPort& each) {
    std::string lost;
    for (const CarrierFacts& member : each.port->carriers) {
        if (member.now.is_up == false) {
            lost += (lost.empty() ? "" : ",") + member.now.name + ":down";
        }
    }
    const std::size_t members = each.port->interface != nullptr ? each.port->interface->carriers.size() : 0;
    if (each.is_up() && members > 0 && members < each.port->past.most_members) {
        findings.push_back(each.finding(Severity::warning, "bond_member",
                                        fmt::format("{}_members{}{}", members, lost.empty() ? "" : ",", lost),
                                        fmt::format("{}_members", each.port->past.most_members)));
    } else if (each.is_up() && !lost.empty()) {
        findings.push_back(each.finding(Severity::warning, "bond_member", lost, "up"));
    }
}

}  // namespace

void check_links(Findings& findings, const LikePorts& group, const NodeFacts& node) {
    check_states(findings, group, node);
    check_rates(findings, group);
    check_addresses(findings, group);
    check_mtus(findings, group);
    for (const PhysicalPort& each : group) {
        check_flaps(findings, each, node.now);
        check_bond(findings, each);
    }
}

void check_management_port(Findings& findings, const PhysicalPort& port) {
    const PortPast& past = port.port->past;
    if (past.state && !port.is_up() && !past.waiting_since &&
        (past.was_up || has_had_link(*port.port) == true)) {
        findings.push_back(port.finding(Severity::critical, "link_down", state_text(past), "ACTIVE"));
    }
}

}  // namespace rdmafs::rules
