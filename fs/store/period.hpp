#pragma once

#include "formatters/table.hpp"
#include "fs/store/excerpt.hpp"
#include "fs/store/frames.hpp"
#include "fs/store/sight.hpp"

namespace rdmafs::store {

class Rises;

// One moment of a history, one span, or the time in which a job ran. It refers to the records.
class Period {
public:
    static constexpr std::array tables{"health", "links",    "adapters", "topology", "ethernet",
                                       "cables", "counters", "errors",   "traffic",  "jobs",
                                       "events", "timeline", "when"};
    // A hidden file with the period's records, for captures.
    static constexpr const char* samples_file = ".samples";

    // Throws ENOENT, with the cause, if nothing is known of it.
    Period(const Records& records, std::string_view when, WallTime now, Sight sight = {});

    // One of `tables`, its twin in json/, status, reason or `samples_file`.
    [[nodiscard]] std::string file(std::string_view path);

private:
    void choose_moment(WallTime time);
    void choose_span(WallTime from, WallTime to);
    void choose_job(std::string_view name);

    [[nodiscard]] Frame frame_at(Tick tick);
    [[nodiscard]] std::optional<Sampled> neighbour_before(const Sampled& sample) const;
    [[nodiscard]] Rises rises();
    [[nodiscard]] Status status();
    [[nodiscard]] Verdict verdict();
    [[nodiscard]] std::vector<Record> verdict_records() const;
    [[nodiscard]] bool has_gaps() const;
    [[nodiscard]] std::string reason();
    [[nodiscard]] std::string as_it_was(std::string_view table, text::Format format);
    [[nodiscard]] std::string errors_over_span(text::Format format);
    [[nodiscard]] std::string traffic(text::Format format);
    [[nodiscard]] std::string jobs(text::Format format) const;
    [[nodiscard]] std::vector<Event> events() const;
    [[nodiscard]] std::vector<TimelinePoint> timeline();
    [[nodiscard]] Coverage coverage() const;
    [[nodiscard]] Excerpt excerpt() const;
    [[nodiscard]] bool admits(const std::optional<std::string>& device) const;

    const Records& records_;
    Sight sight_;
    Calendar calendar_{records_};
    Frames frames_{records_};
    bool is_moment_ = false;
    WallTime from_;  // as they were asked for
    WallTime to_;
    Sampled first_;  // the samples that answer
    Sampled last_;
};

// history/boots and history/jobs.
std::string boots_table(const Records& records, text::Format format);
std::string jobs_table(const Records& records, text::Format format, const Sight& sight);

}  // namespace rdmafs::store
