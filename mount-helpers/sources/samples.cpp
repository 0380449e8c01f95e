#include "mount-helpers/sources/samples.hpp"

#include <fmt/format.h>

#include "formatters/numbers.hpp"
#include "formatters/when.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

std::string moment(WallTime time) {
    const auto count = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
    return count > 0 ? fmt::format("@{}.{:03}", count / 1000, count % 1000) : "@0";
}

std::string span(WallTime from, WallTime to) {
    return moment(from) + ".." + moment(to);
}

Covered covered_in(const TextTable& when) {
    for (const TextTable::Row& row : when.rows()) {
        if (const auto from = row.time("FROM"), to = row.time("TO"); from && to) {
            return {*from, *to, row.number("SAMPLES").value_or(0)};
        }
    }
    throw Error(EBADMSG, "the history does not say which samples it has");
}

std::optional<Covered> covered_by(const Source& source, const std::string& when) {
    auto text = source.read_if_there(path_at(when, "when"));
    return text ? std::optional(covered_in(TextTable(std::move(*text), "when"))) : std::nullopt;
}

// A mount gives only an errno, so the cause is found again here.
Covered must_cover(const Source& source, const std::string& when) {
    if (const auto covered = covered_by(source, when)) {
        return *covered;
    }
    const auto times = text::parse_when(when, std::chrono::system_clock::now());
    if (times && times->to && *times->to < times->from) {
        throw Error(EINVAL, fmt::format("the span {} ends before it begins", when));
    }
    const auto all = covered_by(source, "@0..now");
    if (!all) {
        throw Error(ENOENT, "it has no history");
    }
    throw Error(ENOENT, times ? fmt::format("it has no history for {}; its samples are from {} to {}", when,
                                            text::utc_time(all->from), text::utc_time(all->to))
                              : fmt::format("it has no history of a job {}, and that is no time such as "
                                            "02:10, -90m or 02:00..02:20",
                                            when));
}

WallTime present_of(const Source& source) {
    const auto last = source.is_live ? std::nullopt : covered_by(source, "now");
    return last ? last->to : std::chrono::system_clock::now();
}

std::optional<WallTime> sample_at_or_before(const Source& source, WallTime time) {
    auto covered = covered_by(source, moment(time));
    covered = covered ? covered : covered_by(source, span({}, time));
    return covered ? std::optional(covered->to) : std::nullopt;
}

// A span tells only its first and its last sample. So it is widened until it has a later one, and then
// halved.
std::optional<WallTime> sample_after(const Source& source, WallTime time) {
    const auto later_up_to = [&](WallTime end) {
        const auto covered = covered_by(source, span(time, end));
        return covered && covered->to > time ? covered : std::nullopt;
    };
    std::optional<Covered> found;
    for (std::chrono::seconds reach{16}; !found && reach < std::chrono::years(100); reach *= 8) {
        found = later_up_to(time + reach);
    }
    if (!found || found->from > time) {
        return found ? std::optional(found->from) : std::nullopt;
    }
    for (WallTime too_soon = time; found->samples > 2 && found->to - too_soon > instant;) {
        const WallTime middle = too_soon + (found->to - too_soon) / 2;
        if (const auto fewer = later_up_to(middle); fewer && fewer->to < found->to) {
            found = fewer;
        } else {
            too_soon = middle;
        }
    }
    return found->to;
}

}  // namespace rdmafs
