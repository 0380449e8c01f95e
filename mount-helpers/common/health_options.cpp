#include "mount-helpers/common/health_options.hpp"

#include <fmt/format.h>

#include <charconv>

#include "formatters/parse.hpp"
#include "fs/model/health/selectors.hpp"
#include "mount-helpers/common/usage_error.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// All of the text, in decimal, and above zero.
template <class Number>
std::optional<Number> positive(std::string_view text, Number most) {
    text = text::trimmed(text);
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool good =
        error == std::errc() && end == text.data() + text.size() && 1 <= number && number <= most;
    return good ? std::optional(number) : std::nullopt;
}

}  // namespace

Expectation parse_expectation(std::string_view value) {
    const std::string lower = text::lower_case(value);
    const std::size_t times = lower.find('x');
    const auto ports = positive<std::uint64_t>(std::string_view(lower).substr(0, times), 65535);
    std::string_view rate = times == std::string::npos ? "" : std::string_view(lower).substr(times + 1);
    for (const std::string_view unit : {"gb/sec", "gb/s", "gbps", "g"}) {
        rate.remove_suffix(rate.ends_with(unit) ? unit.size() : 0);
    }
    const auto gigabits = positive<double>(rate, 1e5);
    if (!ports || (times != std::string::npos && !gigabits)) {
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
