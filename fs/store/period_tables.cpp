#include <fmt/format.h>

#include "formatters/paths.hpp"
#include "formatters/reports.hpp"
#include "fs/model/reports.hpp"
#include "fs/model/rows.hpp"
#include "fs/store/period.hpp"
#include "fs/store/rises.hpp"

namespace rdmafs::store {

using text::Format;

std::string Period::errors_over_span(Format format) {
    std::set<std::string> blurred;
    for (const Tick end : {first_.tick, last_.tick}) {
        if (const auto blur = records_.at_or_after(Kind::blur, end + one_tick); blur && blur->first < end) {
            blurred.merge(unpack<Blur>(blur->data).counters);
        }
    }
    return text::errors_over_span_table(format,
                                        rises().errors(first_.tick < last_.tick && !has_gaps(), blurred));
}

std::string Period::as_it_was(std::string_view table, Format format) {
    const Frame frame = frame_at(last_.tick);
    return model::report_at(table).text(frame.sample, frame.past, format);
}

std::string Period::traffic(Format format) {
    const Rises sums = rises();
    const Frame frame = frame_at(last_.tick);
    if (frame.sample.unlisted) {
        throw Error(*frame.sample.unlisted);
    }
    std::vector<Traffic> rows = model::traffic(frame.sample, {});
    for (const DeviceSample& device : frame.sample.devices) {
        for (Traffic& row : rows) {
            row.rates = row.device == &device.device && row.port ? sums.rates(device, *row.port) : row.rates;
        }
    }
    return text::traffic_table(format, rows);
}

// A sample lists no objects, so their counts are unknown.
std::string Period::jobs(Format format) const {
    std::deque<Device> devices;
    std::vector<JobUsage> rows;
    for (const auto& [record, run] : jobs_in_sight(records_, calendar_, sight_, first_.tick)) {
        if (record.first <= last_.tick) {
            JobUsage& row = rows.emplace_back();
            row.device = &devices.emplace_back(Device{.name = run.device});
            row.name = run.job;
            row.cgroup = run.cgroup;
            row.processes = run.processes;
            row.uid = run.uid;
        }
    }
    return text::job_table(format, rows);
}

// Those of a moment are what `events` then had.
std::vector<Event> Period::events() const {
    constexpr std::size_t most_of_moment = 4096;
    const Tick to = std::max(calendar_.tick_of(to_), last_.tick);
    std::vector<Event> found;
    for (const Record& record :
         is_moment_ ? records_.find(Kind::event, first_tick, to, most_of_moment, Records::End::newest)
                    : records_.all(Kind::event, calendar_.tick_of(from_), to)) {
        if (auto event = unpack<Event>(record.data); admits(event.device)) {
            // It keeps its own time, unless the clock was stepped.
            const WallTime time = calendar_.time_of(record.last);
            event.time = std::chrono::abs(time - event.time) < std::chrono::seconds(5) ? event.time : time;
            found.push_back(std::move(event));
        }
        sight_.on_progress();
    }
    return found;
}

std::vector<TimelinePoint> Period::timeline() {
    constexpr std::size_t most_rows = 250'000;
    const std::vector<Sampled> samples = calendar_.between(first_.tick, last_.tick);
    std::vector<TimelinePoint> points;
    auto before = neighbour_before(first_);
    Frame earlier = before ? frame_at(before->tick) : Frame();
    for (const Sampled& sample : samples) {
        Frame frame = frame_at(sample.tick);
        Rises sums;
        if (before && calendar_.are_neighbours(*before, sample)) {
            sums.add(earlier, true);
        }
        sums.add(frame, true);
        const std::size_t size = points.size();
        for (const DeviceSample& device : frame.sample.devices) {
            for (const PortSample& port : device.ports) {
                if (port.counts() || !port.role) {
                    points.emplace_back(sums.point(device, port)).time = calendar_.time_of(sample.tick);
                }
            }
        }
        if (std::max<std::size_t>(points.size() - size, 1) * samples.size() > most_rows) {
            throw Error(EFBIG,
                        fmt::format("a timeline has at most {} rows; choose a shorter span", most_rows));
        }
        before = sample;
        earlier = std::move(frame);
    }
    return points;
}

std::string Period::file(std::string_view path) {
    const Format format = path.starts_with("json/") ? Format::json : Format::aligned;
    const std::string_view last = last_component(path);
    const std::string_view name = format == Format::json ? last.substr(0, last.rfind('.')) : path;
    const std::map<std::string_view, std::function<std::string()>> files{
        {"status", [&] { return std::string(name_of(status())) + '\n'; }},
        {"reason", [&] { return reason(); }},
        {"health", [&] { return text::health_table(format, verdict()); }},
        {"errors", [&] { return is_moment_ ? as_it_was(name, format) : errors_over_span(format); }},
        {"traffic", [&] { return traffic(format); }},
        {"jobs", [&] { return jobs(format); }},
        {"events", [&] { return text::events_table(format, events()); }},
        {"timeline", [&] { return text::timeline_table(format, timeline()); }},
        {"when", [&] { return text::coverage_table(format, {coverage()}); }},
        {samples_file, [&] { return encode(excerpt()); }},
    };
    if (const auto found = files.find(name); found != files.end()) {
        return found->second();
    }
    if (std::ranges::count(tables, name) == 0) {
        throw Error::system(ENOENT, path);
    }
    return as_it_was(name, format);
}

std::string boots_table(const Records& records, Format format) {
    return text::boots_table(format, Calendar(records).boots());
}

std::string jobs_table(const Records& records, Format format, const Sight& sight) {
    return text::job_runs_table(format,
                                list_of(jobs_in_sight(records, Calendar(records), sight), &RecordedJob::run));
}

}  // namespace rdmafs::store
