#include "mount-helpers/common/health_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "formatters/parse.hpp"
#include "fs/drivers/drivers.hpp"
#include "fs/reports/check_names.hpp"
#include "mount-helpers/common/usage_error.hpp"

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

Exemption parse_exemption(std::string_view value) {
    const std::size_t at = value.find('@');
    Exemption exemption{std::string(text::trimmed(value.substr(0, at)))};
    if (at != std::string_view::npos) {
        exemption.device = text::trimmed(value.substr(at + 1));
    }
    if (exemption.check.empty() || exemption.device == "" ||
        exemption.device.value_or("").find('/') != std::string::npos) {
        throw UsageError(
            fmt::format("ignore={} is malformed; write ignore=CHECK or ignore=CHECK@DEVICE", value));
    }
    // A glob passes, since it may be meant for a counter that only some driver has.
    const std::vector<std::string> checks = rules::check_names();
    const std::string name = text::lower_case(exemption.check);
    const auto has_threshold = [](std::string_view counter) {
        return drivers::meaning_of(drivers::find({}, {}), CounterSource::driver, counter).symptom !=
               drivers::Symptom::none;
    };
    if (name.find_first_of("*?[") == std::string::npos && std::ranges::count(checks, name) == 0) {
        const auto nearest = text::nearest(name, checks);
        if (!has_threshold(exemption.check) && !has_threshold(name)) {
            throw UsageError(
                fmt::format("ignore={} names no check; {} rdmafs(5)", value,
                            nearest ? fmt::format("did you mean \"{}\"? See", *nearest) : "see"));
        }
    }
    return exemption;
}

}  // namespace rdmafs
