#include "mount-helpers/rdmafs-top/viewer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formatters/parse.hpp"
#include "formatters/when.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::top {
namespace {

constexpr int longest_trail = 60;

std::string cause_of(const Error& error) {
    return error.code() == EBADMSG ? error.what() : std::generic_category().message(error.code());
}

std::map<std::string, PortView*> by_name(std::vector<PortView>& ports) {
    std::map<std::string, PortView*> named;
    for (PortView& port : ports) {
        named.emplace(port.name(), &port);
    }
    return named;
}

void add_trails(std::vector<PortView>& ports, const TextTable& timeline) {
    const auto named = by_name(ports);
    std::size_t samples = 0;
    std::string_view time;
    for (const TextTable::Row& row : timeline.rows()) {
        samples += std::exchange(time, row["TIME"]) != row["TIME"] ? 1U : 0U;
        if (const auto port = named.find(PortView::name_of(row["DEV"], row["PORT"])); port != named.end()) {
            port->second->trail.resize(samples);
            port->second->trail.back() =
                busier_of(row.number("RX_BYTES_PER_S"), row.number("TX_BYTES_PER_S"));
        }
    }
}

// The screen may have no room for the events.
std::string last_event_in(const TextTable& events) {
    if (events.rows().empty()) {
        return "";
    }
    const TextTable::Row& last = events.rows().back();
    return fmt::format("Event: {} {} {}", PortView::name_of(last["DEV"], last["PORT"]), last["EVENT"],
                       last["DETAIL"]);
}

}  // namespace

Viewer::Viewer(Source source, std::optional<std::string> when)
    : source_(std::move(source)), when_(std::move(when)) {
    std::optional<Covered> covered;
    try {
        covered = when_             ? must_cover(source_, *when_)
                  : source_.is_live ? covered
                                    : covered_by(source_, "now");
    } catch (const Error&) {
        // A capture's tables are still of use, and the keys will tell what is wrong with its history.
        if (when_) {
            throw;
        }
    }
    if (!covered) {
        return;
    }
    // A time such as -5m would move on. A capture's last sample has rates, which its present lacks.
    const WallTime now = present_of(source_);
    if (const auto asked = when_ ? text::parse_when(*when_, now) : std::nullopt; asked && asked->to) {
        when_ = span(asked->from, std::min(*asked->to, now));  // with what was not recorded of it
    } else {
        when_ = covered->from < covered->to ? span(covered->from, covered->to) : moment(covered->to);
    }
}

View Viewer::view() {
    View view;
    try {
        when_ ? read_past(view) : read_present(view);
    } catch (const Error& error) {
        const bool is_lost = source_.is_live && (error.code() == ENOENT || error.code() == ENOTCONN ||
                                                 error.code() == ECONNABORTED);
        view = {
            .tense = view.tense,
            .trouble = (is_lost ? "the mount is lost: " : "the source cannot be read: ") + cause_of(error),
            .tables = {.time = when_ ? view.tables.time : std::chrono::system_clock::now()}};
        latest_.reset();
    }
    return view;
}

// A table that the source lacks is no trouble.
TextTable Viewer::table(View& view, const std::optional<std::string>& when, const char* name) const {
    try {
        auto text = source_.read_if_there(path_at(when, name));
        return text ? TextTable(std::move(*text), name) : TextTable();
    } catch (const Error& error) {
        if (view.trouble.empty()) {
            view.trouble = fmt::format("cannot read {}: {}", name, cause_of(error));
        }
        return {};
    }
}

// `reason` never fails on a mount that works. The captures of release 0.2 have only `status`.
void Viewer::read_tables(View& view) const {
    const auto reason = source_.read_if_there(path_at(when_, "reason"));
    view.reason = text::trimmed(reason ? *reason : source_.read(path_at(when_, "status")));
    view.tables.health = table(view, when_, "health");
    view.tables.links = table(view, when_, "links");
    view.tables.traffic = table(view, when_, "traffic");
    view.tables.time = when_ ? view.tables.time : std::chrono::system_clock::now();
    view.tables.counters = table(view, when_, "counters");
    view.tables.errors = table(view, when_, "errors");
    view.tables.events = table(view, when_, "events");
}

void Viewer::read_present(View& view) {
    if (latest_ && TimePoint::clock::now() < counters_due_) {
        view = *latest_;
    } else {
        read_afresh(view);
    }
    if (std::exchange(wants_cables_, false) || !source_.is_live) {
        view.tables.cables = table(view, when_, "cables");
    }
    latest_ = source_.is_live ? std::optional(view) : std::nullopt;
}

void Viewer::read_afresh(View& view) {
    // Listing the jobs can cost a firmware command for each QP.
    constexpr std::chrono::seconds jobs_interval{5};
    constexpr int rest_for_work = 50;
    view.tense = source_.is_live ? View::Tense::live : View::Tense::saved;
    view.tables = latest_ ? latest_->tables : Tables();
    read_tables(view);
    const TimePoint start = TimePoint::clock::now();
    // An answer that the mount reuses would show as a rate of zero.
    counters_due_ = start + std::max<Duration>(source_.ttl, Duration(interval) / 2);
    if (view.tables.jobs.headers().empty() || start >= jobs_due_) {
        view.tables.jobs = table(view, when_, "jobs");
        jobs_due_ = start + std::clamp<Duration>(rest_for_work * (TimePoint::clock::now() - start),
                                                 jobs_interval, std::chrono::minutes(1));
    }
    view.ports = ports_of(view.tables, latest_ ? &latest_->tables : nullptr, false);
    if (!source_.is_live) {
        return;
    }
    const auto earlier = latest_ ? by_name(latest_->ports) : std::map<std::string, PortView*>();
    for (PortView& port : view.ports) {
        if (const auto same = earlier.find(port.name()); same != earlier.end()) {
            const std::vector<Figure>& trail = same->second->trail;
            port.trail.assign(trail.begin() + (std::ssize(trail) >= longest_trail ? 1 : 0), trail.end());
        }
        port.trail.push_back(busier_of(port.received_bytes, port.sent_bytes));
    }
}

void Viewer::read_past(View& view) const {
    view.tense = View::Tense::moment;
    const auto covered = covered_by(source_, *when_);
    if (!covered) {
        static_cast<void>(source_.read("daemon/version"));  // fails if the mount has gone
        view.trouble = "the history no longer has that time";
        return;
    }
    const bool is_over_span = covered->from < covered->to;
    view.tense = is_over_span ? View::Tense::span : View::Tense::moment;
    view.from = covered->from;
    view.tables.time = covered->to;
    read_tables(view);
    view.tables.jobs = table(view, when_, "jobs");
    view.tables.cables = table(view, when_, "cables");

    std::optional<Tables> before;
    if (const auto earlier =
            covered_by(source_, moment(is_over_span ? covered->from : covered->to - instant))) {
        before = {.time = earlier->to,
                  .counters = table(view, moment(earlier->to), "counters"),
                  .errors = table(view, moment(earlier->to), "errors")};
    }
    view.ports = ports_of(view.tables, before ? &*before : nullptr, is_over_span);
    if (covered->samples > longest_trail) {
        add_mean_trails(view, *covered);
        return;
    }
    const WallTime start =
        is_over_span || !before ? covered->from : covered->to - longest_trail * (covered->to - before->time);
    add_trails(view.ports, table(view, span(start, covered->to), "timeline"));
}

// The timeline of a long span is slow to read, and may be refused.
void Viewer::add_mean_trails(View& view, const Covered& covered) const {
    constexpr int parts = 40;
    const auto named = by_name(view.ports);
    const Duration length = (covered.to - covered.from) / parts;
    for (int part = 0; part < parts; ++part) {
        const WallTime from = covered.from + part * length;
        const TextTable traffic =
            table(view, span(from, part + 1 < parts ? from + length : covered.to), "traffic");
        for (PortView& port : view.ports) {
            port.trail.emplace_back();
        }
        for (const TextTable::Row& row : traffic.rows()) {
            if (const auto port = named.find(PortView::name_of(row["DEV"], row["PORT"]));
                port != named.end()) {
                port->second->trail.back() =
                    busier_of(row.number("RX_BYTES_PER_S"), row.number("TX_BYTES_PER_S"));
            }
        }
    }
}

std::string Viewer::take(Step step) {
    try {
        const auto covered = covered_by(source_, when_.value_or("now"));
        if (!covered && source_.is_live && !source_.read_if_there("daemon/version")) {
            return "The mount is lost.";
        }
        const bool goes_forward = step == Step::forward || step == Step::far_forward || step == Step::present;
        if (!when_ && goes_forward) {
            return "This is the present.";
        }
        // The present comes after every sample.
        const WallTime here = when_ && covered ? covered->to : std::chrono::system_clock::now();
        if (const auto sample = destination(step, when_ && covered ? covered->from : here, here)) {
            when_ = moment(*sample);
            latest_.reset();
            if (step == Step::previous_event) {
                return last_event_in(TextTable(source_.read(path_at(when_, "events")), "events"));
            }
        } else if (goes_forward && source_.is_live) {
            when_.reset();
        } else if (!when_ && !covered) {
            return "This source has no history.";
        } else {
            return step == Step::previous_event ? "There is no earlier event."
                   : goes_forward               ? "The history ends here."
                                                : "The history begins here.";
        }
        return "";
    } catch (const Error& error) {
        return "The history cannot be read: " + cause_of(error);
    }
}

// From a span, the smallest steps lead to its ends.
std::optional<WallTime> Viewer::destination(Step step, WallTime from, WallTime to) const {
    switch (step) {
        case Step::back: return from < to ? from : sample_at_or_before(source_, to - instant);
        case Step::forward: return from < to ? to : sample_after(source_, to);
        case Step::previous_event:
            return event_up_to(from < to ? to : sample_at_or_before(source_, to - instant));
        case Step::far_back: {
            const auto sample = sample_at_or_before(source_, from - far);
            const auto first = sample ? sample : sample_after(source_, from - far);
            return first && *first < to ? first : std::nullopt;
        }
        case Step::far_forward: {
            const auto sample = sample_at_or_before(source_, to + far);
            return sample > to ? sample : sample_after(source_, to);
        }
        default: {
            const auto last = source_.is_live ? std::nullopt : covered_by(source_, "now");
            return last ? std::optional(last->to) : std::nullopt;
        }
    }
}

// The first sample that shows what the event did.
std::optional<WallTime> Viewer::event_up_to(std::optional<WallTime> sample) const {
    const TextTable events =
        sample ? TextTable(source_.read(path_at(moment(*sample), "events")), "events") : TextTable();
    const auto time = events.rows().empty() ? std::nullopt : events.rows().back().time("TIME");
    const auto showing = time ? sample_after(source_, *time - instant) : std::nullopt;
    return showing ? std::min(showing, sample) : std::nullopt;
}

}  // namespace rdmafs::top
