#include "formatters/when.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::system_clock;

// The clock cannot count much further.
constexpr Seconds a_century = std::chrono::years(100);

// It takes the number from the front of the text.
std::optional<Seconds> take_seconds(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(digits.size());
    const auto count = whole<double>(digits);
    return count ? std::optional(Seconds(*count)) : std::nullopt;
}

std::chrono::milliseconds to_milliseconds(Seconds seconds) {
    return std::chrono::round<std::chrono::milliseconds>(seconds);
}

// As in 90m or 1h30m.
std::optional<Seconds> parse_age(std::string_view text) {
    std::optional<Seconds> age;
    while (!text.empty()) {
        const auto count = take_seconds(text);
        const auto unit = time_unit(trimmed(text.substr(0, text.find_first_of("0123456789"))));
        if (!count || !unit) {
            return std::nullopt;
        }
        age = age.value_or(Seconds()) + *count * Seconds(*unit).count();
        text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    }
    return age <= a_century ? age : std::nullopt;
}

// A reading of a clock, perhaps without its date.
struct ClockTime {
    std::tm fields{};
    bool has_date = false;
    Seconds fraction{};
    std::optional<std::chrono::seconds> zone;

    // Nothing for a date such as 30 February.
    [[nodiscard]] std::optional<WallTime> on(const std::tm& day, int days_later) const {
        std::tm time = fields;
        time.tm_year = day.tm_year;
        time.tm_mon = day.tm_mon;
        time.tm_mday = day.tm_mday + days_later;
        time.tm_isdst = -1;
        const std::time_t seconds = zone ? timegm(&time) - zone->count() : mktime(&time);
        const bool is_real = !has_date || time.tm_mday == fields.tm_mday;
        return is_real && seconds >= -86400 && Seconds(seconds) < 2 * a_century
                   ? std::optional(Clock::from_time_t(seconds) + to_milliseconds(fraction))
                   : std::nullopt;
    }
};

std::optional<ClockTime> parse_clock(const std::string& text) {
    ClockTime time;
    const char* rest = strptime(text.c_str(), "%Y-%m-%d", &time.fields);
    time.has_date = rest != nullptr;
    if (time.has_date && *rest == '\0') {
        return time;
    }
    rest = !time.has_date ? text.c_str() : rest + (*rest == 't' || *rest == '_' ? 1 : 0);
    const char* after_seconds = strptime(rest, " %H:%M:%S", &time.fields);
    rest = after_seconds != nullptr ? after_seconds : strptime(rest, " %H:%M", &time.fields);
    if (rest == nullptr) {
        return std::nullopt;
    }
    std::string_view tail = rest;
    if (after_seconds != nullptr && tail.starts_with('.')) {
        time.fraction = take_seconds(tail).value_or(Seconds());
    }
    const std::string zone(trimmed(tail));
    if (zone == "z" || zone == "utc") {
        time.zone = std::chrono::seconds(0);
    } else if (zone.starts_with('-') && !time.has_date) {
        return std::nullopt;  // 02:00-02:20 was meant as a span
    } else if (!zone.empty()) {
        std::tm offset{};
        rest = strptime(zone.c_str(), "%z", &offset);
        if (rest == nullptr || *rest != '\0') {
            return std::nullopt;
        }
        time.zone = std::chrono::seconds(offset.tm_gmtoff);
    }
    return time;
}

// A time without a date is the latest such, or else the first such from `after` on.
std::optional<WallTime> parse_moment(std::string_view text, WallTime now, std::optional<WallTime> after) {
    text = trimmed(text);
    if (text == "now") {
        return now;
    }
    if (text.starts_with('-')) {
        const auto age = parse_age(text.substr(1));
        return age ? std::optional(now - to_milliseconds(*age)) : std::nullopt;
    }
    if (text.starts_with('@')) {
        text.remove_prefix(1);
        const auto seconds = take_seconds(text);
        return seconds && text.empty() && *seconds < 2 * a_century
                   ? std::optional(WallTime(to_milliseconds(*seconds)))
                   : std::nullopt;
    }
    const auto time = parse_clock(std::string(text));
    if (!time || time->has_date) {
        return time ? time->on(time->fields, 0) : std::nullopt;
    }
    const std::time_t near = Clock::to_time_t(after.value_or(now));
    std::tm day{};
    localtime_r(&near, &day);
    for (const int days : {-2, -1, 0, 1, 2}) {
        const auto candidate = time->on(day, after ? days : -days);
        if (candidate && (after ? *candidate >= *after : *candidate <= now)) {
            return candidate;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Duration> time_unit(std::string_view name) {
    using namespace std::chrono_literals;
    constexpr auto units = std::to_array<std::pair<std::string_view, Duration>>({
        {"us usec", 1us},
        {"ms msec", 1ms},
        {"s sec secs second seconds", 1s},
        {"m min mins minute minutes", 1min},
        {"h hr hour hours", 1h},
        {"d day days", 24h},
        {"w week weeks", 168h},
    });
    const auto* unit = std::ranges::find_if(
        units, [&](const auto& each) { return std::ranges::count(split(each.first, ' '), name) > 0; });
    return unit != units.end() ? std::optional(unit->second) : std::nullopt;
}

std::optional<When> parse_when(std::string_view text, WallTime now) {
    std::string lower = lower_case(trimmed(text));
    std::ranges::replace(lower, ',', '.');  // as `date -Ins` has it
    lower += lower.ends_with("..") ? "now" : "";
    const std::size_t dots = lower.find("..");
    const auto from = parse_moment(std::string_view(lower).substr(0, dots), now, std::nullopt);
    if (!from || dots == std::string::npos) {
        return from ? std::optional(When{*from}) : std::nullopt;
    }
    const auto to = parse_moment(std::string_view(lower).substr(dots + 2), now, from);
    return to ? std::optional(When{*from, to}) : std::nullopt;
}

}  // namespace rdmafs::text
