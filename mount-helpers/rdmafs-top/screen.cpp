#include "mount-helpers/rdmafs-top/screen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <span>

#include "formatters/parse.hpp"
#include "mount-helpers/rdmafs-top/figures.hpp"
#include "mount-helpers/rdmafs-top/keys.hpp"

namespace rdmafs::top {
namespace {

std::string local_time(WallTime time, const char* format) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm parts{};
    std::string text(64, '\0');
    text.resize(std::strftime(text.data(), text.size(), format, localtime_r(&seconds, &parts)));
    return text;
}

Style style_of_severity(std::string_view text) {
    return text.starts_with("critical") ? Style::critical
           : text.starts_with("ok")     ? Style::good
           : text.starts_with("note")   ? Style::plain
                                        : Style::warning;
}

std::string time_of(const View& view) {
    constexpr const char* in_full = "%F %T %Z";
    const std::string time = view.tables.time == WallTime() ? "" : local_time(view.tables.time, in_full);
    switch (view.tense) {
        case View::Tense::live: return "live  " + time;
        case View::Tense::moment: return "history  " + time;
        case View::Tense::span: return "history  " + local_time(view.from, "%F %T") + " to " + time;
        default: return "as saved";
    }
}

Lines heading_of(const std::string& title, const View& view, std::size_t width) {
    Lines lines{line_of(title + "  " + time_of(view), Style::heading)};
    append(lines, wrapped(view.reason, width, style_of_severity(view.reason)));
    append(lines, wrapped(view.trouble, width, Style::critical));
    lines.emplace_back();
    return lines;
}

struct JobView {
    std::string_view name;
    std::vector<TextTable::Row> rows;  // one for each device

    [[nodiscard]] bool is_of_kernel() const { return name.starts_with('['); }

    [[nodiscard]] Figure total(std::string_view header) const {
        Figure sum;
        for (const TextTable::Row& row : rows) {
            sum = row.number(header) ? sum.value_or(0) + *row.number(header) : sum;
        }
        return sum;
    }
};

// Named jobs come first, then mere cgroups, then the kernel. Among them, the one with the most QPs does.
std::vector<JobView> jobs_of(const View& view) {
    std::map<std::string_view, JobView> named;
    for (const TextTable::Row& row : view.tables.jobs.rows()) {
        named.try_emplace(row["JOB"], JobView{row["JOB"]}).first->second.rows.push_back(row);
    }
    std::multimap<std::pair<int, double>, JobView> ordered;
    for (auto& [name, job] : named) {
        const std::pair place(job.is_of_kernel()                               ? 2
                              : name.starts_with('/') || name == unknown_field ? 1
                                                                               : 0,
                              -job.total("QPS").value_or(0));
        ordered.emplace(place, std::move(job));
    }
    return values_of(std::move(ordered));
}

// The kernel's own clients are on every device.
std::map<std::string_view, std::string> job_of_each_device(const std::vector<JobView>& jobs) {
    std::map<std::string_view, std::string> named;
    for (const JobView& job : jobs) {
        for (const TextTable::Row& row : job.is_of_kernel() ? std::span<const TextTable::Row>() : job.rows) {
            std::string& shown = named[row["DEV"]];
            shown += shown.empty() ? job.name : shown.ends_with(" +") || shown == job.name ? "" : " +";
        }
    }
    return named;
}

std::string shortened(std::string_view name, std::size_t most) {
    const Phrase whole(name);
    return whole.text().size() <= most ? whole.text()
                                       : '~' + whole.text().substr(whole.text().size() - most + 1);
}

Lines port_lines(const View& view, std::span<const PortView> ports, std::size_t width) {
    constexpr std::size_t for_figures_and_job = 60;
    constexpr std::size_t longest_name = 20;
    const std::vector<JobView> all_jobs = jobs_of(view);
    auto jobs = job_of_each_device(all_jobs);
    const std::size_t most = std::max(longest_name, width / 4);
    std::size_t name_width = 0;
    for (const PortView& port : ports) {
        name_width = std::max(name_width, shortened(port.name(), most).size());
    }
    const std::size_t bars =
        std::clamp<std::size_t>(width - std::min(width, for_figures_and_job + name_width), 7, 40);
    double fastest = 0;
    for (const PortView& port : view.ports) {
        fastest = std::max(fastest, port.gigabits.value_or(0));
    }
    std::vector<Cells> rows{headers("PORT STATE RX_GBPS TX_GBPS LINK WAIT/S ERR/S TRAFFIC JOB")};
    for (const PortView& port : ports) {
        const Figure share = share_of(port, busier_of(port.received_bytes, port.sent_bytes));
        const std::string& job = jobs[port.device];
        rows.push_back({{shortened(port.name(), most)},
                        {port.state, is_active_state(port.state) ? Style::good : Style::critical},
                        {traffic_of(port.received_bytes, port.received_packets)},
                        {traffic_of(port.sent_bytes, port.sent_packets)},
                        {share ? fmt::format("{:.0f}%", 100 * *share) : "-"},
                        {brief(port.waits)},
                        {brief(port.errors), port.errors > 0 ? Style::warning : Style::plain},
                        {bars_of(port, fastest, bars, view.tense == View::Tense::span), Style::bars},
                        {job.empty() ? unknown_field : job}});
    }
    return grid(rows, "<<>>>>><<");
}

// These two have no line without a row, and otherwise begin with an empty one.
Lines job_lines(const View& view, std::size_t width) {
    const bool has_objects = view.tense == View::Tense::live || view.tense == View::Tense::saved;
    std::vector<Cells> rows{headers(has_objects ? "JOB UID QPS IN_ERROR MR_BYTES RETRIES ON" : "JOB UID ON")};
    for (const JobView& job : jobs_of(view)) {
        std::string devices;
        for (const TextTable::Row& row : job.rows) {
            devices.append(devices.empty() ? "" : ",").append(row["DEV"]);
        }
        Cells& cells = rows.emplace_back(
            Cells{{shortened(job.name, std::max<std::size_t>(width / 3, 2))}, {job.rows.front()["UID"]}});
        for (const char* header : {"QPS", "QPS_IN_ERROR", "MR_BYTES", "RETRIES"}) {
            if (has_objects) {
                cells.emplace_back(brief(job.total(header)));
            }
        }
        cells.emplace_back(job.rows.size() > 2 ? fmt::format("{} devices", job.rows.size()) : devices);
    }
    Lines lines(rows.size() > 1 ? 1 : 0);
    append(lines, lines.empty() ? Lines() : grid(rows, has_objects ? "<>>>>><" : "<><"));
    return lines;
}

Lines event_lines(const View& view, std::size_t most) {
    const std::span events(view.tables.events.rows());
    std::vector<Cells> rows{headers("TIME WHERE EVENT DETAIL")};
    for (const TextTable::Row& row : events.last(std::min(most, events.size()))) {
        const auto time = row.time("TIME");
        rows.push_back({{time ? local_time(*time, "%m-%d %T") : "-"},
                        {PortView::name_of(row["DEV"], row["PORT"])},
                        {row["EVENT"]},
                        {row["DETAIL"]}});
    }
    Lines lines(rows.size() > 1 ? 1 : 0);
    append(lines, lines.empty() ? Lines() : grid(rows, "<<<<"));
    return lines;
}

constexpr std::size_t most_events = 5;
constexpr std::size_t lines_before_rows = 2;

struct Body {
    Lines lines;
    std::string position;  // if not all is in sight
};

std::string position_in(std::string_view things, std::size_t first, std::size_t shown, std::size_t all) {
    return shown < all ? fmt::format("{} {}-{} of {}", things, first + 1, first + shown, all) : "";
}

// The jobs keep a third of the room from the ports, and the events get what is left.
Body node_page(const View& view, Focus& focus, Size room) {
    Lines jobs = job_lines(view, room.columns);
    const std::size_t for_jobs =
        room.lines / 3 > lines_before_rows ? std::min(jobs.size(), room.lines / 3) : 0;
    const std::size_t shown =
        std::min(view.ports.size(), std::max<std::size_t>(room.lines - for_jobs, 2) - 1);
    const auto found = std::ranges::find(view.ports, focus.port, &PortView::name);
    const auto chosen = static_cast<std::size_t>(found != view.ports.end() ? found - view.ports.begin() : 0);
    focus.first_port = std::min({focus.first_port, chosen, view.ports.size() - shown});
    focus.first_port = std::max(focus.first_port + shown, std::min(chosen + 1, view.ports.size())) - shown;

    Body body{.position = position_in("ports", focus.first_port, shown, view.ports.size())};
    if (shown > 0) {
        body.lines = port_lines(view, std::span(view.ports).subspan(focus.first_port, shown), room.columns);
        body.lines[1 + chosen - focus.first_port].is_chosen = true;
    }
    const auto left = [&] { return room.lines - std::min(room.lines, body.lines.size()); };
    if (jobs.size() > left() && left() > lines_before_rows) {
        jobs[left() - 1] = line_of(fmt::format("and {} more; see the file jobs", jobs.size() - left() + 1));
    }
    append(body.lines, std::span(jobs).first(left() > lines_before_rows ? std::min(left(), jobs.size()) : 0));
    append(body.lines,
           event_lines(view, std::min(most_events, left() - std::min(left(), lines_before_rows))));
    return body;
}

// The history reads some counters only for every thirtieth sample, so its rises make no rates.
Lines counter_lines(const PortView& port, bool is_live) {
    if (!port.moving || port.moving->empty()) {
        return {
            line_of(port.moving ? "No counter is moving." : "It is not known which counters are moving.")};
    }
    std::vector<Cells> rows{headers(is_live ? "COUNTER PER_S VALUE" : "COUNTER RISE VALUE")};
    for (const MovingCounter& counter : *port.moving) {
        rows.push_back(
            {{counter.name}, {brief(is_live ? counter.per_second : counter.rise)}, {counter.value}});
    }
    return grid(rows, "<>>");
}

Lines cable_lines(const TextTable& cables, const PortView& port, std::size_t width) {
    Lines lines;
    for (const TextTable::Row& row : cables.rows()) {
        std::string facts;
        for (const std::string_view header : cables.headers()) {
            if (header != "DEV" && header != "PORT" && row[header] != unknown_field) {
                facts += fmt::format(" {}={}", text::lower_case(header), row[header]);
            }
        }
        if (row["DEV"] == port.device && row["PORT"] == port.port && !facts.empty()) {
            append(lines, wrapped("Cable:" + facts, width, Style::plain));
        }
    }
    return lines.empty() ? Lines{line_of("Nothing is known of its cable.")} : lines;
}

Lines finding_lines(const TextTable& health, const PortView& port) {
    std::vector<Cells> rows{headers("SEVERITY CHECK FOUND EXPECTED")};
    for (const TextTable::Row& row : health.rows()) {
        if (row["DEV"] == port.device && (row["PORT"] == port.port || row["PORT"] == unknown_field)) {
            rows.push_back({{row["SEVERITY"], style_of_severity(row["SEVERITY"])},
                            {row["CHECK"]},
                            {row["FOUND"]},
                            {row["EXPECTED"]}});
        }
    }
    if (health.headers().empty()) {
        return {line_of("Its findings are not known.")};
    }
    return rows.size() > 1 ? grid(rows, "<<<<") : Lines{line_of("It has no finding.")};
}

Lines port_page(const View& view, const std::string& name, std::size_t width) {
    const auto port = std::ranges::find(view.ports, name, &PortView::name);
    if (port == view.ports.end()) {
        return {line_of("Nothing is known of " + name + " at this time.")};
    }
    Lines lines = port_lines(view, {&*port, 1}, width);
    for (const Lines& part :
         {finding_lines(view.tables.health, *port), cable_lines(view.tables.cables, *port, width),
          counter_lines(*port, view.tense == View::Tense::live)}) {
        lines.emplace_back();
        append(lines, part);
    }
    return lines;
}

Lines help_page() {
    std::vector<Cells> rows{headers("KEY ACTION")};
    for (const auto& [key, action] : described_keys) {
        rows.push_back({{key}, {action}});
    }
    return grid(rows, "<<");
}

Body scrolled(const Lines& all, std::size_t& first, std::size_t room) {
    const std::size_t shown = std::min(room, all.size());
    first = std::min(first, all.size() - shown);
    Body body{.position = position_in("lines", first, shown, all.size())};
    append(body.lines, std::span(all).subspan(first, shown));
    return body;
}

}  // namespace

Lines screen_of(const std::string& title, const Browser::Shown& shown, Focus& focus, Size size) {
    // Old figures would pass for new ones. A stalled adapter holds a mount up for less time than this.
    constexpr std::chrono::seconds patience{6};
    View silent{.tense = shown.view ? shown.view->tense : View::Tense::live, .reason = "reading"};
    if (shown.waited >= patience) {
        silent.reason.clear();
        silent.trouble = fmt::format("the source has not answered for {} s", shown.waited.count());
    }
    const View& view = shown.view && shown.waited < patience ? *shown.view : silent;
    Lines lines = heading_of(title, view, size.columns);
    const Size room{size.columns, size.lines - std::min(size.lines, lines.size() + 1)};
    const Body body =
        focus.page == Page::node
            ? node_page(view, focus, room)
            : scrolled(focus.page == Page::help ? help_page() : port_page(view, focus.port, size.columns),
                       focus.first_line, room.lines);
    append(lines, body.lines);
    lines.resize(std::max<std::size_t>(size.lines, 2) - 1);
    const std::string_view hint = focus.page == Page::node ? "? keys  Left/Right time  Enter port  q quit"
                                                           : "? keys  Enter back  q quit";
    lines.push_back(
        {{{shown.notice.empty() ? hint : shown.notice, shown.notice.empty() ? Style::plain : Style::warning},
          {"  " + body.position}}});
    lines.resize(size.lines);
    return lines;
}

Lines plain_screen_of(const std::string& title, const View& view) {
    constexpr std::size_t width = 80;
    Lines lines = heading_of(title, view, width);
    append(lines, port_lines(view, view.ports, width));
    append(lines, job_lines(view, width));
    append(lines, event_lines(view, most_events));
    return lines;
}

}  // namespace rdmafs::top
