#include "mount-helpers/common/option_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "formatters/parse.hpp"
#include "formatters/when.hpp"
#include "fs/model/health/acceptances.hpp"
#include "mount-helpers/common/program.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
using namespace std::chrono_literals;

Duration parse_duration(std::string_view option, std::string_view text, std::chrono::hours longest) {
    const std::string lower = text::lower_case(text::trimmed(text));
    const std::size_t digits = std::min(lower.find_first_not_of("0123456789."), lower.size());
    const std::string_view unit_name = text::trimmed(std::string_view(lower).substr(digits));
    const auto unit = unit_name.empty() ? 1s : text::time_unit(unit_name);
    const auto count = text::whole<double>(lower.substr(0, digits));
    if (!count || !unit) {
        throw UsageError(fmt::format("{}={} is {}; write it like 250ms, 0.25s, 2 or 1m", option, text,
                                     lower.starts_with('-') ? "negative" : "not a duration"));
    }
    const auto duration = *count * std::chrono::duration<double>(*unit);
    if (duration > longest) {
        throw UsageError(fmt::format("{}={} is too long; the most is {}, and a bare number is seconds",
                                     option, text, longest > 24h ? duration_text(longest) : "24h"));
    }
    return std::chrono::round<std::chrono::microseconds>(duration);
}

std::string duration_text(Duration duration) {
    if (duration > 24h && duration % 24h == Duration()) {
        return fmt::format("{}d", duration / 24h);
    }
    if (duration % 1s == Duration()) {
        return fmt::format("{}s", duration / 1s);
    }
    return duration % 1ms == Duration() ? fmt::format("{}ms", duration / 1ms)
                                        : fmt::format("{}us", duration / 1us);
}

std::uint64_t parse_size(std::string_view value) {
    constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
        {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}});
    double count = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), count, std::chars_format::fixed);
    std::string name = text::lower_case(text::trimmed({end, value.end()}));
    if (name.ends_with('b')) {
        name.pop_back();
    }
    const auto* unit = std::ranges::find_if(units, [&](const auto& each) { return each.first == name; });
    const double bytes = error == std::errc() && unit != units.end() ? count * unit->second : 0;
    if (const bool is_within = 1e6 <= bytes && bytes <= 1e12; !is_within) {
        throw UsageError(
            fmt::format("keep_size={} is not a size from 1M to 1000G; write it like 100M", value));
    }
    return static_cast<std::uint64_t>(bytes);
}

Expectation parse_expectation(std::string_view value) {
    const std::string lower = text::lower_case(value);
    const std::size_t times = lower.find('x');
    const auto ports = text::whole<std::uint16_t>(text::trimmed(std::string_view(lower).substr(0, times)));
    std::string_view rate = times == std::string::npos ? "" : std::string_view(lower).substr(times + 1);
    for (const std::string_view unit : {"gb/sec", "gb/s", "gbps", "g"}) {
        rate.remove_suffix(rate.ends_with(unit) ? unit.size() : 0);
    }
    const auto gigabits = text::whole<double>(text::trimmed(rate));
    const bool has_rate = gigabits >= 1.0 && gigabits <= 1e5;
    if (!ports || *ports == 0 || (times != std::string::npos && !has_rate)) {
        throw UsageError(fmt::format(
            "expect={} is not a number of ports; write expect=8, or expect=8x400 with their Gb/s", value));
    }
    return {*ports, gigabits};
}

Selector parse_ignored(std::string_view value) {
    try {
        return rules::parse_selector("ignore=", value);
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
}

}  // namespace rdmafs
