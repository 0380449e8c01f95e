#include "fs/model/health/acceptances.hpp"

#include <fmt/format.h>

#include "formatters/escape.hpp"
#include "formatters/when.hpp"

namespace rdmafs::rules {
namespace {

constexpr std::string_view blanks = " \t";

// Where `found=` or `until=` begins a word. A time may have spaces in it.
std::size_t next_setting(std::string_view line, std::size_t from) {
    const std::string lower = text::lower_case(line);
    for (std::size_t at = lower.find_first_of(blanks, from); at < lower.size();
         at = lower.find_first_of(blanks, at + 1)) {
        const std::string_view rest = std::string_view(lower).substr(at + 1);
        if (const std::size_t equals = rest.find('='); equals != std::string_view::npos) {
            const std::string_view name = rest.substr(0, equals);
            if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") >= text::trimmed(name).size()) {
                return at;
            }
        }
    }
    return line.size();
}

void take_setting(Acceptance& acceptance, std::string_view setting, WallTime now) {
    const std::string name = text::lower_case(text::trimmed(setting.substr(0, setting.find('='))));
    const std::string_view value = text::trimmed(setting.substr(setting.find('=') + 1));
    const auto when = text::parse_when(value, now);
    if (name == "found" && !value.empty() && value.find_first_of(blanks) == std::string_view::npos) {
        acceptance.found = value;
    } else if (name == "until" && when && !when->to) {
        acceptance.until = when->from;
        acceptance.until_as_typed = value;
    } else {
        throw Error(EINVAL, fmt::format("{} is neither found=VALUE, as in health, nor until=DATE, as in "
                                        "until=2027-02-01",
                                        text::trimmed(setting)));
    }
}

}  // namespace

std::optional<AcceptLine> parse_accept_line(std::string_view line, WallTime now) {
    AcceptLine parsed;
    Acceptance& acceptance = parsed.acceptance;
    if (const std::size_t hash = line.find('#'); hash != std::string_view::npos) {
        acceptance.comment = text::printable(text::trimmed(line.substr(hash + 1)));
        line = line.substr(0, hash);
    }
    line = text::trimmed(line);
    if (line.empty()) {
        return std::nullopt;
    }
    const std::size_t first_word = std::min(line.find_first_of(blanks), line.size());
    parsed.drops = text::lower_case(line.substr(0, first_word)) == "drop";
    line = parsed.drops ? text::trimmed(line.substr(first_word)) : line;
    std::size_t at = next_setting(line, 0);
    acceptance.selector = parse_selector("", text::trimmed(line.substr(0, at)));
    while (at < line.size()) {
        const std::size_t end = next_setting(line, line.find('=', at));
        take_setting(acceptance, line.substr(at, end - at), now);
        at = end;
    }
    return parsed;
}

std::string accept_line(const Acceptance& acceptance) {
    const std::string found =
        acceptance.standing.size() == 1 ? acceptance.standing.begin()->second : acceptance.found.value_or("");
    return fmt::format("{} found={}{}{}", text::printable(acceptance.selector.text()), text::printable(found),
                       acceptance.until ? " until=" : "", acceptance.until_as_typed);
}

std::string accept_text(const std::vector<Acceptance>& acceptances) {
    std::string lines;
    for (const Acceptance& each : acceptances) {
        if (!each.standing.empty() || each.lapsed.empty()) {
            lines += accept_line(each) + (each.comment.empty() ? "" : " # " + each.comment) + '\n';
        }
    }
    return lines;
}

bool is_about(const Acceptance& acceptance, const Finding& finding) {
    return acceptance.selector.covers(finding) &&
           (!acceptance.pci_address || acceptance.pci_address == finding.pci_address);
}

std::optional<std::string> accepted_at(const Acceptance& acceptance, const Finding& finding, WallTime now,
                                       AbsentCauses absent) {
    if (!is_about(acceptance, finding) || acceptance.has_expired(now) ||
        (acceptance.is_of_a_note && !finding.is_note_by_itself())) {
        return std::nullopt;
    }
    const std::string place = place_of(finding);
    const auto stood = acceptance.standing.find(place);
    const std::string value =
        stood != acceptance.standing.end() ? stood->second : acceptance.found.value_or("");
    return acceptance.lapsed.contains(place) ? std::nullopt : still_accepted(finding, value, absent);
}

std::string place_of(const Finding& finding) {
    return fmt::format("{}@{}/{}", finding.check,
                       finding.pci_address.value_or(finding.device.value_or(finding.expected)),
                       raw(finding.port.value_or(PortNumber{})));
}

}  // namespace rdmafs::rules
