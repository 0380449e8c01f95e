#include "fs/store/period.hpp"

#include <fmt/format.h>

#include <utility>

#include "formatters/escape.hpp"
#include "formatters/numbers.hpp"
#include "formatters/parse.hpp"
#include "formatters/when.hpp"
#include "fs/store/rises.hpp"

namespace rdmafs::store {

Period::Period(const Records& records, std::string_view when, WallTime now, Sight sight)
    : records_(records), sight_(std::move(sight)) {
    const auto times = text::parse_when(when, now);
    if (!times) {
        choose_job(text::trimmed(when));
    } else if (times->from > now + std::chrono::seconds(1)) {
        throw Error(ENOENT, text::utc_time(times->from) + " is in the future");
    } else if (times->to && *times->to < times->from) {
        throw Error(ENOENT, "the span ends before it begins");
    } else if (times->to) {
        choose_span(times->from, std::max(times->from, std::min(*times->to, now)));
    } else {
        choose_moment(times->from);
    }
}

void Period::choose_moment(WallTime time) {
    const auto sample = calendar_.at_or_before(calendar_.tick_of(time));
    if (!sample || std::chrono::abs(time - calendar_.time_of(sample->tick)) > reach_of(sample->interval)) {
        throw Error(ENOENT, fmt::format("nothing was recorded at {}; {}", text::utc_time(time),
                                        sample ? "the last sample before is of " +
                                                     text::utc_time(calendar_.time_of(sample->tick))
                                               : "the history begins later"));
    }
    is_moment_ = true;
    from_ = to_ = time;
    first_ = last_ = *sample;
}

void Period::choose_span(WallTime from, WallTime to) {
    auto first = calendar_.at_or_before(calendar_.tick_of(from));
    if (!first || std::chrono::abs(from - calendar_.time_of(first->tick)) > reach_of(first->interval)) {
        first = calendar_.at_or_after(calendar_.tick_of(from));
    }
    const auto last = calendar_.at_or_before(calendar_.tick_of(to));
    if (!first || !last || first->tick > last->tick) {
        throw Error(ENOENT, fmt::format("nothing was recorded from {} to {}", text::utc_time(from),
                                        text::utc_time(to)));
    }
    from_ = from;
    to_ = to;
    first_ = *first;
    last_ = *last;
}

// It began after one sample, and ended before another. A name that comes again after a boot is another job.
void Period::choose_job(std::string_view name) {
    std::optional<std::pair<Tick, Tick>> ran;
    for (const auto& [record, run] : jobs_in_sight(records_, calendar_, sight_)) {
        if (run.job && text::lower_case(text::file_name(*run.job)) == text::lower_case(name)) {
            const bool goes_on = ran && calendar_.are_of_one_boot(ran->first, record.first);
            ran = goes_on ? std::pair(ran->first, std::max(ran->second, record.last))
                          : std::pair(record.first, record.last);
        }
    }
    const auto first = ran ? calendar_.at_or_after(ran->first) : std::nullopt;
    const auto last = ran ? calendar_.at_or_before(ran->second) : std::nullopt;
    if (!first || !last || first->tick > last->tick) {
        throw Error(ENOENT,
                    "that is no time, such as 02:10, -90m or 02:00..02:20, and no job in history/jobs");
    }
    const auto next = calendar_.at_or_after(last->tick + one_tick);
    first_ = neighbour_before(*first).value_or(*first);
    last_ = next && neighbour_before(*next) ? *next : *last;
    from_ = calendar_.time_of(std::min(first_.tick, ran->first));
    to_ = calendar_.time_of(last_.tick);
}

std::optional<Sampled> Period::neighbour_before(const Sampled& sample) const {
    const auto before = calendar_.at_or_before(sample.tick - one_tick);
    return before && calendar_.are_neighbours(*before, sample) ? before : std::nullopt;
}

bool Period::admits(const std::optional<std::string>& device) const {
    return !device || sight_.settings.admits(*device);
}

Frame Period::frame_at(Tick tick) {
    Frame frame = frames_.at(tick);
    std::erase_if(frame.sample.devices, [&](const DeviceSample& each) { return !admits(each.device.name); });
    sight_.on_progress();
    return frame;
}

// Those of a moment are since the sample before.
Rises Period::rises() {
    std::vector<Tick> ticks{(is_moment_ ? neighbour_before(last_).value_or(last_) : first_).tick};
    for (const Record& jump : records_.all(Kind::jump, ticks.front() + one_tick, last_.tick)) {
        ticks.insert(ticks.end(), {std::max(jump.first, ticks.front()), jump.last});
    }
    ticks.push_back(last_.tick);
    ticks.erase(std::unique(ticks.begin(), ticks.end()), ticks.end());
    Rises sums;
    for (Tick before = ticks.front(); const Tick tick : ticks) {
        sums.add(frame_at(tick), calendar_.are_of_one_boot(std::exchange(before, tick), tick));
    }
    return sums;
}

// Each gap between two samples has a jump.
bool Period::has_gaps() const {
    const auto is_gap = [&](const Record& jump) { return !neighbour_before({jump.last}); };
    return !is_moment_ &&
           (calendar_.time_of(first_.tick) - from_ > reach_of(first_.interval) ||
            to_ - calendar_.time_of(last_.tick) > reach_of(last_.interval) ||
            std::ranges::any_of(records_.all(Kind::jump, first_.tick + one_tick, last_.tick), is_gap));
}

Coverage Period::coverage() const {
    const std::vector<Sampled> samples = calendar_.between(first_.tick, last_.tick);
    Coverage found{calendar_.time_of(first_.tick), calendar_.time_of(last_.tick), samples.size()};
    found.missing = std::max(found.from - from_, Duration());
    for (std::size_t at = 0; at < samples.size(); ++at) {
        const bool is_last = at + 1 == samples.size();
        const Duration apart =
            (is_last ? to_ : calendar_.time_of(samples[at + 1].tick)) - calendar_.time_of(samples[at].tick);
        if (apart > reach_of(samples[at].interval) ||
            (!is_last && !calendar_.are_of_one_boot(samples[at].tick, samples[at + 1].tick))) {
            found.missing += std::max(apart - samples[at].interval, Duration());
        }
    }
    return found;
}

// It holds whole blocks, and so may reach up to a block beyond the period.
Excerpt Period::excerpt() const {
    if (sight_.settings.hides_devices()) {
        throw Error(EACCES, "the samples hold devices that this mount leaves out");
    }
    const auto first_block = records_.at_or_after(Kind::times, first_.tick);
    const auto last_block = records_.at_or_after(Kind::times, last_.tick);
    const auto first_step = records_.at_or_after(Kind::step);
    const Tick from = first_block ? first_block->first : first_step ? first_step->first : first_.tick;
    const Tick to = last_block && last_block->last < calendar_.end() ? last_block->last : last_tick;
    std::vector<Record> kept = records_.all(Kind::boot);
    for (const Kind kind :
         {Kind::step, Kind::block, Kind::times, Kind::verdict, Kind::event, Kind::jump, Kind::blur}) {
        const Tick since = kind == Kind::event ? std::min(from, calendar_.tick_of(from_)) : from;
        std::ranges::move(records_.all(kind, since, to), std::back_inserter(kept));
        sight_.on_progress();
    }
    for (auto [record, run] : jobs_in_sight(records_, calendar_, sight_, from)) {
        record.data = pack(run);
        kept.insert(kept.end(), record.first <= to ? 1 : 0, record);
    }
    return Excerpt(kept);
}

}  // namespace rdmafs::store
