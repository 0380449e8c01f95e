#include <fmt/format.h>

#include "formatters/escape.hpp"
#include "fs/history/changes.hpp"
#include "fs/model/health/acceptances.hpp"
#include "fs/model/health/counter_rules.hpp"

namespace rdmafs {
namespace {

constexpr std::size_t most_acceptances = 1000;

// A comment may name a person, so it is left out.
Event event_of(const Acceptance& acceptance, Event::Kind kind, WallTime now, std::string_view why = "") {
    std::string detail = rules::accept_line(acceptance);
    std::ranges::replace(detail, ' ', ',');
    return {.time = now, .kind = kind, .detail = why.empty() ? detail : fmt::format("{}:{}", why, detail)};
}

// What a line without a value stands for: this finding of this card, as it is now.
Acceptance bound_to(Acceptance line, const Finding& finding, const Past& past) {
    const bool by_address =
        finding.pci_address && line.selector.place && line.selector.place->find(':') != std::string::npos;
    line.selector = {finding.check, by_address ? finding.pci_address : finding.device,
                     finding.port ? std::optional(std::to_string(raw(*finding.port))) : std::nullopt};
    line.found = text::field(finding.found);
    line.pci_address = finding.pci_address;
    // Just after a boot, a lost card is still a note, and the user means the fault that it will become.
    line.is_of_a_note = finding.is_note_by_itself() && !past.settling;
    line.standing = {{rules::place_of(finding), *line.found}};
    return line;
}

void add_acceptance(Past& past, std::vector<Event>& events, const Acceptance& added, WallTime now) {
    std::erase_if(past.acceptances, [&](const Acceptance& each) {
        return !each.is_from_file && each.selector == added.selector && each.standing.size() <= 1 &&
               (!each.pci_address || !added.pci_address || each.pci_address == added.pci_address) &&
               (each.standing.empty() || added.standing.empty() ||
                each.standing.contains(added.standing.begin()->first));
    });
    if (past.acceptances.size() >= most_acceptances) {
        throw Error(ENOSPC, fmt::format("there are {} acceptances already", most_acceptances));
    }
    past.acceptances.push_back(added);
    events.push_back(event_of(added, Event::Kind::accepted, now));
}

void take_line(Past& past, std::vector<Event>& events, const Acceptance& line, WallTime now) {
    if (line.has_expired(now)) {
        throw Error(EINVAL, fmt::format("until={} is in the past; give a date", line.until_as_typed));
    }
    const std::size_t before = events.size();
    if (line.found) {
        add_acceptance(past, events, line, now);
    }
    for (const Finding& finding : past.verdict.findings) {
        if (!line.found && line.selector.covers(finding)) {
            add_acceptance(past, events, bound_to(line, finding, past), now);
        }
    }
    if (events.size() == before) {
        throw Error(EINVAL,
                    fmt::format("{} matches no finding in health; to accept one beforehand, add found=VALUE",
                                line.selector.text()));
    }
}

void drop_lines(Past& past, std::vector<Event>& events, const Selector& selector, WallTime now) {
    const auto is_meant = [&](const Acceptance& each) {
        const auto port = text::parse_number(each.selector.port.value_or(""));
        return text::lower_case(selector.text()) == text::lower_case(each.selector.text()) ||
               selector.covers({.device = each.selector.place,
                                .port = port ? std::optional(PortNumber(*port)) : std::nullopt,
                                .check = each.selector.check,
                                .pci_address = each.pci_address}) ||
               std::ranges::any_of(past.verdict.findings, [&](const Finding& finding) {
                   return selector.covers(finding) && each.standing.contains(rules::place_of(finding));
               });
    };
    const std::size_t before = events.size();
    for (const Acceptance& each : past.acceptances) {
        if (is_meant(each) && !each.is_from_file) {
            events.push_back(event_of(each, Event::Kind::unaccepted, now, "dropped"));
        }
    }
    if (events.size() == before) {
        throw Error(EINVAL, selector.text() + (std::ranges::any_of(past.acceptances, is_meant)
                                                   ? " stands in /etc/rdmafs/accept; remove it there"
                                                   : " has not been accepted"));
    }
    std::erase_if(past.acceptances,
                  [&](const Acceptance& each) { return is_meant(each) && !each.is_from_file; });
}

std::vector<Acceptance> lines_of_file(changes::Telling& telling, std::string_view file) {
    std::vector<Acceptance> lines;
    for (std::size_t number = 0; const std::string_view line : text::split(file, '\n')) {
        ++number;
        try {
            const auto parsed = rules::parse_accept_line(line, telling.sample.time.wall);
            if (parsed && (parsed->drops || !parsed->acceptance.found || lines.size() >= most_acceptances)) {
                throw Error(EINVAL, fmt::format("the file takes at most {} lines, each with found=VALUE and "
                                                "without drop",
                                                most_acceptances));
            }
            if (parsed) {
                lines.emplace_back(parsed->acceptance).is_from_file = true;
            }
        } catch (const Error& error) {
            telling.news.complaints.push_back(
                fmt::format("line {} of /etc/rdmafs/accept is left out: {}", number, error.what()));
        }
    }
    return lines;
}

// A port that is down shows neither its rate, its light nor its PCIe link. A member that is down has no
// light.
bool hides(const Finding& finding, std::string_view check) {
    const bool is_down = finding.check == "link_down" || finding.check == "no_subnet_manager";
    if (check == "optics") {
        return is_down || finding.check == "bond_member";
    }
    return is_down && (check == "link_rate" || check == "pcie_link");
}

// What is hidden has not been seen to clear.
bool may_be_hidden(std::string_view place, const Past& past) {
    const auto where = [](std::string_view whole) {
        return whole.substr(whole.find('@'), whole.rfind('/') - whole.find('@'));
    };
    return past.settling || std::ranges::any_of(past.verdict.findings, [&](const Finding& each) {
               return hides(each, place.substr(0, place.find('@'))) &&
                      where(rules::place_of(each)) == where(place);
           });
}

// Returns why a finding that it covered counts again, if one does.
std::string_view follow(changes::Telling& telling, Acceptance& acceptance, const Past& past) {
    std::string_view why;
    auto earlier = acceptance.standing;
    for (const Finding& finding : past.verdict.findings) {
        if (!rules::is_about(acceptance, finding)) {
            continue;
        }
        const std::string place = rules::place_of(finding);
        const auto absent = may_be_hidden(place, past) ? rules::AbsentCauses::may_be_hidden
                                                       : rules::AbsentCauses::have_cleared;
        if (const auto value = rules::accepted_at(acceptance, finding, past.verdict.time, absent)) {
            telling.set(acceptance.standing[place], *value);
            earlier.erase(place);
        } else if (earlier.erase(place) > 0) {
            why = "worse";
            acceptance.lapsed.insert(place);
        }
    }
    for (const auto& [place, found] : earlier) {
        if (!may_be_hidden(place, past)) {
            why = "cleared";
            acceptance.lapsed.insert(place);
        }
    }
    return why;
}

// Or one more error, within an hour of the repair, would bring back all those before it.
void forget_accepted_hour(Past& past, const Finding& finding) {
    for (auto& [index, device] : past.devices) {
        if (const auto port = device.ports.find(finding.port.value_or(PortNumber()));
            device.name == finding.device && port != device.ports.end()) {
            port->second.counters[finding.check].hourly = {};
        }
    }
}

}  // namespace

std::vector<Event> accept(Past& past, std::string_view lines, WallTime now) {
    Past changed{.verdict = past.verdict, .acceptances = past.acceptances, .settling = past.settling};
    std::vector<Event> events;
    for (const std::string_view line : text::split(lines, '\n')) {
        if (const auto parsed = rules::parse_accept_line(line, now); parsed && parsed->drops) {
            drop_lines(changed, events, parsed->acceptance.selector, now);
        } else if (parsed) {
            take_line(changed, events, parsed->acceptance, now);
        }
    }
    past.acceptances = std::move(changed.acceptances);
    return events;
}

void changes::of_accept_file(Telling& telling, Past& past) {
    const Got<std::string>& file = telling.sample.accept_file;
    if (!file || *file == past.accept_file) {
        return;
    }
    telling.set(past.accept_file, *file);
    const WallTime now = telling.sample.time.wall;
    std::vector<Acceptance> lines = lines_of_file(telling, *file);
    std::erase_if(lines, [&](const Acceptance& line) { return line.has_expired(now); });
    // A line that has not changed keeps what it knows.
    std::erase_if(past.acceptances, [&](const Acceptance& each) {
        const auto is_same = [&](const Acceptance& line) {
            return std::tie(line.selector, line.found, line.until, line.comment) ==
                   std::tie(each.selector, each.found, each.until, each.comment);
        };
        if (!each.is_from_file) {
            return false;
        }
        if (const auto same = std::ranges::find_if(lines, is_same); same != lines.end()) {
            lines.erase(same);
            return false;
        }
        telling.news.events.push_back(event_of(each, Event::Kind::unaccepted, now, "dropped"));
        return true;
    });
    for (const Acceptance& line : lines) {
        past.acceptances.push_back(line);
        telling.news.events.push_back(event_of(line, Event::Kind::accepted, now));
    }
}

void changes::of_acceptances(Telling& telling, Past& past) {
    const WallTime now = telling.sample.time.wall;
    for (Acceptance& each : past.acceptances) {
        for (const Finding& finding : past.verdict.findings) {
            if (rules::is_judged_hourly(finding.check) && rules::accepts(each, finding, now)) {
                forget_accepted_hour(past, finding);
            }
        }
        if (const std::string_view why = each.has_expired(now) ? "expired" : follow(telling, each, past);
            !why.empty()) {
            telling.news.events.push_back(event_of(each, Event::Kind::unaccepted, now, why));
            std::erase_if(each.standing,
                          [&](const auto& stood) { return each.lapsed.contains(stood.first); });
        }
    }
    std::erase_if(past.acceptances, [&](const Acceptance& each) {
        return each.has_expired(now) || (!each.is_from_file && each.standing.empty() && !each.lapsed.empty());
    });
}

}  // namespace rdmafs
