#include "mount-helpers/rdmafs-compare/onsets.hpp"

#include <fmt/format.h>

#include <set>

#include "formatters/numbers.hpp"
#include "fs/model/health/counter_rules.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::compare {
namespace {

std::string fields_of(const Onset& onset) {
    return text::utc_time(onset.after) + ' ' + text::utc_time(onset.by) + '\n';
}

bool tells_of_fall(const TextTable::Row& event) {
    return event["EVENT"] == "flap" || event["EVENT"] == "removed" ||
           (event["EVENT"] == "state" && event["DETAIL"].starts_with("ACTIVE->") &&
            event["DETAIL"] != "ACTIVE->ACTIVE_DEFER");
}

// By the end of the span, the name may be another card's. And an event that another reader found can be a
// moment later than a sample that shows it too.
std::string fall_of(const Source& source, const TextTable::Row& event, WallTime time) {
    Onset onset = onset_of_change(source, time);
    auto text = source.read_if_there(path_at(moment(onset.after), "links"));
    const TextTable links = text ? TextTable(std::move(*text), "links") : TextTable();
    std::string_view address = unknown_field;
    for (const TextTable::Row& link : links.rows()) {
        address = link["DEV"] == event["DEV"] ? link["PCI"] : address;
        if (link["DEV"] == event["DEV"] && link["PORT"] == event["PORT"] && !is_active_state(link["STATE"])) {
            onset.after = onset_of_change(source, onset.after).after;
        }
    }
    return fmt::format("{} {} {} fell {}", address, event["DEV"], event["PORT"], fields_of(onset));
}

// The counters that the verdict judges are read for every sample, and the others up to ten minutes apart.
bool is_in_every_sample(const TextTable::Row& error) {
    return error["PORT"] != unknown_field &&
           (error["KIND"] == "retry" ||
            rules::is_judged(
                drivers::counter(drivers::generic_driver(), CounterSource::pma, error["COUNTER"])));
}

// The errors of a span's beginning, up to any of its samples. A node's counters mostly rise together, so
// the searches share what they have read.
class RiseFinder {
public:
    RiseFinder(const Source& source, const Covered& whole) : source_(source), whole_(whole) {}

    // It has surely begun once it exceeds the noise. It may have begun as long before that as it then takes
    // to count as much again.
    Onset onset_of(const RiseQuestion& question) {
        constexpr std::chrono::minutes longest_unread{10};
        const auto [quiet, loud] = passing(question, question.noise);
        const WallTime louder = passing(question, 2 * question.noise).by;
        const auto row = row_of(question, whole_.to);
        const bool goes_on = row && row->number("RISE") > 2 * question.noise;
        const WallTime after = quiet - (goes_on ? louder - loud : Duration()) -
                               (row && is_in_every_sample(*row) ? Duration() : longest_unread);
        return {after > whole_.from ? after : WallTime(), loud};
    }

private:
    std::optional<TextTable::Row> row_of(const RiseQuestion& question, WallTime end) {
        auto errors = errors_.find(end);
        if (errors == errors_.end()) {
            const std::string path = path_at(span(whole_.from, end), "errors");
            errors = errors_.emplace(end, TextTable(source_.read(path), "errors")).first;
        }
        for (const TextTable::Row& row : errors->second.rows()) {
            if (row["DEV"] == question.device && row["PORT"] == question.port &&
                (row["COUNTER"] == question.counter || row["COUNTER"] == unknown_field)) {
                return row;
            }
        }
        return std::nullopt;
    }

    const Covered& up_to(WallTime end) {
        const auto known = covered_.find(end);
        return known != covered_.end()
                   ? known->second
                   : covered_.emplace(end, must_cover(source_, span(whole_.from, end))).first->second;
    }

    // The last sample at which the rise is known to be no more than `count`, and the first with more.
    Onset passing(const RiseQuestion& question, double count) {
        Covered low{whole_.from, whole_.from, 1};
        Covered high = whole_;
        WallTime quiet = whole_.from;
        for (WallTime too_soon = low.to;
             high.samples - low.samples > 1 && high.to - too_soon > 2 * instant;) {
            const WallTime middle = too_soon + (high.to - too_soon) / 2;
            const Covered& part = up_to(middle);
            const auto row = part.to > low.to ? row_of(question, part.to) : std::nullopt;
            if (row && row->number("RISE") > count) {
                high = part;
                continue;
            }
            quiet = part.to > low.to && (!row || row->number("RISE")) ? part.to : quiet;
            low = part;
            too_soon = middle;
        }
        return {quiet, high.to};
    }

    const Source& source_;
    Covered whole_;
    std::map<WallTime, Covered> covered_;
    std::map<WallTime, TextTable> errors_;
};

}  // namespace

Onset onset_of_change(const Source& source, WallTime seen) {
    return {sample_at_or_before(source, seen - instant).value_or(WallTime()), seen};
}

std::string falls_table(const Source& source, const Covered& span, const TextTable& events,
                        const TextTable& boots, const TextTable& health) {
    std::string table = "PCI DEV PORT HOW AFTER BY\n";
    std::set<std::pair<std::string_view, std::string_view>> fallen;
    for (const TextTable::Row& event : events.rows()) {
        const auto time = event.time("TIME");
        if (time && tells_of_fall(event) && fallen.emplace(event["DEV"], event["PORT"]).second) {
            table += fall_of(source, event, *time);
        }
    }
    for (const TextTable::Row& finding : health.rows()) {
        if (const auto time = finding.time("SINCE");
            time && *time > span.from && finding["CHECK"] == "device_missing") {
            table += fmt::format("{} {} - fell {}", finding["PCI"], finding["DEV"],
                                 fields_of(onset_of_change(source, *time)));
        }
    }
    // A node ends between its last sample and the one that was due next.
    for (const TextTable::Row& boot : boots.rows()) {
        const auto end = boot["END"] != unknown_field ? boot.time("TO") : std::nullopt;
        const auto last = end >= span.from && end ? sample_at_or_before(source, *end) : std::nullopt;
        if (end && last && *last <= span.to) {
            const WallTime before = sample_at_or_before(source, *last - instant).value_or(*last);
            table += fmt::format("- - - {} {}", boot["END"],
                                 fields_of({*end, std::max(*end, *last + (*last - before))}));
            break;
        }
    }
    return table;
}

std::vector<Onset> onsets_of_rises(const Source& source, const Covered& span,
                                   const std::vector<RiseQuestion>& questions) {
    RiseFinder finder(source, span);
    return list_of(questions, [&](const RiseQuestion& question) { return finder.onset_of(question); });
}

std::string onsets_table(const std::vector<Onset>& onsets) {
    std::string table = "AFTER BY\n";
    for (const Onset& onset : onsets) {
        table += fields_of(onset);
    }
    return table;
}

Onset onset_in(const TextTable::Row& row) {
    const auto after = row.time("AFTER");
    const auto by = row.time("BY");
    if (!after || !by) {
        throw Error(EBADMSG, "a time in its history is out of range");
    }
    return {*after, *by};
}

}  // namespace rdmafs::compare
