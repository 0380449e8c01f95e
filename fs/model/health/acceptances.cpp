#include "fs/model/health/acceptances.hpp"

#include <fmt/format.h>

#include <charconv>

#include "formatters/escape.hpp"
#include "formatters/when.hpp"
#include "fs/model/health/causes.hpp"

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

std::optional<double> leading_number(std::string_view value) {
    value.remove_prefix(value.starts_with('+') ? 1 : 0);
    double number = 0;
    const auto [end, error] =
        std::from_chars(value.data(), value.data() + value.size(), number, std::chars_format::fixed);
    return error == std::errc() ? std::optional(number) : std::nullopt;
}

// By how much a measured level wanders from one reading to the next. Nothing for a count.
std::optional<double> noise_of(std::string_view check, std::string_view found) {
    constexpr std::array units{std::pair("db", 0.5), std::pair("c", 2.0), std::pair("v", 0.02),
                               std::pair("ppm", 50.0)};
    const std::string level = text::lower_case(found.substr(0, found.find(',')));
    const auto* unit =
        std::ranges::find_if(units, [&](const auto& each) { return level.ends_with(each.first); });
    const bool is_measured = check == "optics" || check == "temperature" || check == "fec_corrected";
    return is_measured && unit != units.end() ? std::optional(unit->second) : std::nullopt;
}

bool is_one_of(std::string_view word, std::string_view words, char separator) {
    return std::ranges::count(text::split(words, separator), word) > 0;
}

bool is_cause_worse(std::string_view check, std::string_view value, std::string_view expected,
                    std::string_view limit, double margin) {
    if (check == "bond_member" && value.ends_with(":down")) {
        return !std::ranges::all_of(text::split(value, ','),
                                    [&](std::string_view member) { return is_one_of(member, limit, ','); });
    }
    // A port that is down goes from one state to another by itself.
    if (value == limit || is_one_of(limit, value, ',') ||
        is_one_of(check, "link_down no_subnet_manager", ' ')) {
        return false;
    }
    const auto number = leading_number(value);
    const auto its_number = leading_number(limit);
    if (!number || !its_number || is_one_of(check, "mtu firmware acs", ' ')) {
        return true;
    }
    if (is_one_of(check, "link_rate pcie_link bond_member expected_ports", ' ')) {
        return number < its_number;
    }
    // What follows the first comma says what kind of thing was counted.
    const auto kind = [&](std::string_view whole) {
        // A reporter cannot fail again without counting it, so its state adds nothing.
        whole = check == "firmware_fault" ? whole.substr(0, whole.rfind(',')) : whole;
        return whole.substr(std::min(whole.find(','), whole.size()));
    };
    // The other levels are given as their distance from the limit.
    const bool is_too_cold = check == "temperature" && expected.starts_with(">=");
    return (is_too_cold ? *number < *its_number - margin : *number > *its_number + margin) ||
           (!kind(value).empty() && kind(value) != kind(limit));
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

bool is_level(const Finding& finding) {
    return std::ranges::any_of(causes_in(finding.found), [&](std::string_view cause) {
        return noise_of(finding.check, cause).has_value();
    });
}

bool is_worse(const Finding& finding, std::string_view other, Noise noise) {
    const std::string found = text::lower_case(text::field(finding.found));
    const std::string other_found = text::lower_case(other);
    const auto expected = causes_in(finding.expected);
    auto limits = causes_in(other_found);
    for (std::size_t at = 0; const std::string_view cause : causes_in(found)) {
        const std::string_view its_expected = expected[std::min(at++, expected.size() - 1)];
        const double margin = noise == Noise::allowed ? noise_of(finding.check, cause).value_or(0) : 0;
        const auto covering = std::ranges::find_if(limits, [&](std::string_view limit) {
            return !is_cause_worse(finding.check, cause, its_expected, limit, margin);
        });
        if (covering == limits.end()) {
            return true;
        }
        limits.erase(covering);  // two cables of a bond can have the same fault
    }
    return false;
}

bool is_about(const Acceptance& acceptance, const Finding& finding) {
    return acceptance.selector.covers(finding) &&
           (!acceptance.pci_address || acceptance.pci_address == finding.pci_address);
}

bool accepts(const Acceptance& acceptance, const Finding& finding, WallTime now) {
    if (!is_about(acceptance, finding) || acceptance.has_expired(now)) {
        return false;
    }
    const std::string place = place_of(finding);
    const auto stood = acceptance.standing.find(place);
    return !acceptance.lapsed.contains(place) &&
           !is_worse(finding,
                     stood != acceptance.standing.end() ? stood->second : acceptance.found.value_or(""),
                     Noise::allowed);
}

std::string place_of(const Finding& finding) {
    return fmt::format("{}@{}/{}", finding.check,
                       finding.pci_address.value_or(finding.device.value_or(finding.expected)),
                       raw(finding.port.value_or(PortNumber{})));
}

}  // namespace rdmafs::rules
