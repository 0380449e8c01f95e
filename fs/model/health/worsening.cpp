#include "fs/model/health/worsening.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "formatters/causes.hpp"
#include "formatters/escape.hpp"
#include "formatters/parse.hpp"

namespace rdmafs::rules {
namespace {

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

// What follows the first comma says what kind of thing was counted.
std::string_view kind_of(std::string_view check, std::string_view found) {
    // A reporter cannot fail again without counting it, so its state adds nothing.
    found = check == "firmware_fault" ? found.substr(0, found.rfind(',')) : found;
    return found.substr(std::min(found.find(','), found.size()));
}

bool is_cause_worse(const Finding& cause, std::string_view other, double margin = 0) {
    const std::string_view check = cause.check;
    const std::string value = text::lower_case(text::field(cause.found));
    const std::string limit = text::lower_case(other);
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
    // The other levels are given as their distance from the limit.
    const bool is_too_cold = check == "temperature" && cause.expected.starts_with(">=");
    const std::string_view kind = kind_of(check, value);
    const bool is_for_any_member =
        kind_of(check, limit).empty() &&
        is_one_of(check, "link_flaps crc_errors fec_corrected fec_uncorrected", ' ');
    return (is_too_cold ? *number < *its_number - margin : *number > *its_number + margin) ||
           (!kind.empty() && kind != kind_of(check, limit) && !is_for_any_member);
}

// FOUND ends with the function to reseat. A value that was typed without one stands for any.
bool blames_another_link(const Finding& cause, std::string_view other) {
    const std::string function = text::lower_case(other.substr(other.rfind(',') + 1));
    return cause.check == "pcie_link" && function.find(':') != std::string::npos &&
           !cause.found.ends_with(function);
}

}  // namespace

std::optional<std::string> still_accepted(const Finding& finding, std::string_view accepted,
                                          AbsentCauses absent) {
    std::vector<std::string> rest;
    auto limits = causes_in(accepted);
    for (const Finding& cause : causes_of(finding)) {
        const auto noise = noise_of(cause.check, cause.found);
        const auto covering = std::ranges::find_if(limits, [&](std::string_view limit) {
            return !is_cause_worse(cause, limit, noise.value_or(0)) && !blames_another_link(cause, limit);
        });
        if (covering == limits.end()) {
            return std::nullopt;
        }
        rest.push_back(noise ? std::string(*covering) : text::field(cause.found));
        limits.erase(covering);
    }
    if (absent == AbsentCauses::may_be_hidden) {
        rest.insert(rest.end(), limits.begin(), limits.end());
    }
    return fmt::format("{}", fmt::join(rest, between_causes));
}

Finding worst_of(const Finding& one, const Finding& other) {
    constexpr std::string_view with_several_causes =
        "optics temperature fec_corrected fec_uncorrected pause_storm firmware_fault pcie_errors crc_errors "
        "link_flaps";
    if (!is_one_of(one.check, with_several_causes, ' ')) {
        return is_cause_worse(other, text::field(one.found)) ? other : one;
    }
    std::vector<Finding> causes = causes_of(one);
    std::vector<Finding> others = causes_of(other);
    for (Finding& cause : causes) {
        const auto same =
            std::ranges::find(others, kind_of(one.check, cause.found),
                              [&](const Finding& each) { return kind_of(one.check, each.found); });
        if (same != others.end()) {
            cause = is_cause_worse(*same, text::field(cause.found)) ? *same : cause;
            others.erase(same);
        }
    }
    causes.insert(causes.end(), others.begin(), others.end());
    return joined(causes);
}

}  // namespace rdmafs::rules
