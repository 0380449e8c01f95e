#include "fs/store/writer.hpp"

#include "fs/model/health/rules.hpp"
#include "fs/model/rows.hpp"
#include "fs/sample/encoding.hpp"
#include "fs/store/frames.hpp"

namespace rdmafs::store {
namespace {

// A longer pause is taken for a wrong clock. It counts as no more than this towards a record's age, so that a
// clock which is years ahead expires nothing.
constexpr std::chrono::milliseconds longest_pause = std::chrono::days(1);

std::chrono::milliseconds whole_ticks(Duration duration) {
    return std::chrono::floor<std::chrono::milliseconds>(duration);
}

WallTime start_of_boot(const Moment& now) {
    return now.wall - now.since_boot.time_since_epoch();
}

bool goes_on_smoothly(const Shot& before, const Shot& after) {
    return std::ranges::equal(before.counts, after.counts, [](const auto& then, const auto& now) {
        return then.first == now.first && then.second.has_value() == now.second.has_value() &&
               then.second <= now.second;
    });
}

void add_traffic(JobTraffic& sum, const JobTraffic& before, const JobTraffic& after) {
    for (const auto figure : {&JobTraffic::received_bytes, &JobTraffic::sent_bytes, &JobTraffic::retries}) {
        if (const auto from = before.*figure, to = after.*figure; from && to) {
            model::add_to(sum.*figure, drivers::rise({}, *from, *to).value_or(0));
        }
    }
}

}  // namespace

Writer::Writer(Records& records, const Machine& machine, const Moment& now, BlockLimits limits)
    : records_(records), limits_(limits) {
    fold();
    if (const auto times = records.at_or_before(Kind::times)) {
        last_sample_ = times->last;
    }
    const auto earlier = records.at_or_before(Kind::boot);
    if (earlier) {
        boot_record_ = *earlier;
        boot_ = unpack<Boot>(earlier->data);
        const auto event = records.at_or_before(Kind::event);
        newest_ =
            std::max({earlier->last, last_sample_.value_or(first_tick), event ? event->last : first_tick});
        save_boot();
    }
    const bool is_new_boot = !earlier || boot_.id != machine.boot;
    // The records of running jobs are all brought up to date together.
    const auto newest_job = records.at_or_before(Kind::job);
    for (const Record& record :
         newest_job ? records.all(Kind::job, newest_job->last) : std::vector<Record>()) {
        if (RecordedJob job{record, unpack<JobRun>(record.data)}; !job.run.to) {
            job.record.last = last_sample_.value_or(record.last);
            job.run.to = is_new_boot ? std::optional(WallTime()) : std::nullopt;
            save(job);
            jobs_.insert(jobs_.end(), is_new_boot ? 0 : 1, job);
        }
    }
    if (is_new_boot) {
        const std::chrono::milliseconds time = whole_ticks(now.wall.time_since_epoch());
        const auto pause = whole_ticks(time - boot_.offset - newest_.time_since_epoch());
        newest_ += earlier ? std::clamp(pause, whole_ticks(one_tick), longest_pause) : Tick::duration();
        boot_ = {machine.boot, machine.kernel, {}, time - newest_.time_since_epoch(), start_of_boot(now)};
        boot_record_ = {Kind::boot, newest_};
    }
    boot_.ended_in_order = false;
    tick_of(now);
    save_boot();
}

// A clock that was stepped forward a little may have been right before, as after a virtual machine's pause,
// so that is a gap. A step back shows that those samples were wrong whose clock was further ahead, and a long
// step forward that all of this boot's were. They get the times that the clock now gives them.
void Writer::follow_step(const Moment& now) {
    const WallTime began = start_of_boot(now);
    const Duration step = whole_ticks(began - boot_.began);
    save_boot();
    for (Record& record : records_.all(Kind::boot)) {
        if (auto stretch = unpack<Boot>(record.data); stretch.id == boot_.id) {
            const Duration error =
                step > longest_pause ? step : std::min<Duration>(began - stretch.began, {});
            stretch.offset += whole_ticks(error);
            stretch.began += error;
            record.data = pack(stretch);
            records_.put(record);
            boot_ = stretch;
        }
    }
    boot_.began = began;
    newest_ = std::max(newest_ + one_tick, boot_.tick_at(now.wall));
    boot_record_ = {Kind::boot, newest_};
    save_boot();
}

Tick Writer::tick_of(const Moment& now) {
    constexpr std::chrono::milliseconds noise{100};
    if (std::chrono::abs(start_of_boot(now) - boot_.began) > noise) {
        follow_step(now);
    }
    const Tick tick = boot_.tick_at(now.wall);
    newest_ = std::max(newest_, tick);
    return std::max(tick, boot_record_.first);
}

void Writer::save_boot() {
    boot_record_.last = newest_;
    boot_record_.data = pack(boot_);
    boot_record_.id = records_.put(boot_record_);
}

void Writer::fold() {
    last_value_.reset();
    const std::vector<Record> steps = records_.all(Kind::step);
    if (steps.empty()) {
        return;
    }
    const Steps all = joined_steps(steps);
    Times times{all.interval};
    for (std::size_t at = 1; at < steps.size(); ++at) {
        times.ticks_apart.push_back((steps[at].last - steps[at - 1].last) / one_tick);
    }
    records_.erase(Kind::step, last_tick);
    records_.put({Kind::block, steps.front().last, steps.back().last, pack(all)});
    records_.put({Kind::times, steps.front().last, steps.back().last, pack(times)});
}

void Writer::add(const Shot& shot) {
    constexpr std::size_t most_samples = 360;
    const Sample& sample = shot.frame.sample;
    const Tick tick = std::max(tick_of(sample.time), last_sample_.value_or(first_tick) + one_tick);
    newest_ = std::max(newest_, tick);
    if (last_value_ && last_shot_ &&
        (block_samples_ >= most_samples || block_bytes_ >= limits_.bytes ||
         tick - block_began_ >= limits_.length || shot.interval != last_shot_->interval)) {
        fold();
    }
    const bool begins_block = !last_value_;
    if (begins_block) {
        block_began_ = tick;
        block_samples_ = block_bytes_ = 0;
    }
    auto bytes = std::make_unique<const std::string>(encode(shot.frame));
    auto value = std::make_unique<Unpacked>(*bytes);
    Steps step{shot.interval};
    append_step(step, last_value_ ? &**last_value_ : nullptr, **value);
    last_value_ = std::move(value);
    last_bytes_ = std::move(bytes);
    const Record record{Kind::step, tick, tick, pack(step)};
    records_.put(record);
    block_bytes_ += record.data.size();
    ++block_samples_;

    const bool follows = last_shot_ && last_sample_ && tick - *last_sample_ <= reach_of(last_shot_->interval);
    if (last_sample_ && (!follows || !goes_on_smoothly(*last_shot_, shot))) {
        records_.put({Kind::jump, *last_sample_, tick});
    }
    if (!shot.blur.counters.empty()) {
        records_.put({Kind::blur, last_with_all_errors_, tick, pack(shot.blur)});
    }
    last_with_all_errors_ = shot.has_all_errors ? tick : last_with_all_errors_;
    note_verdict(shot.frame.past.verdict, tick, begins_block);
    note_jobs(shot, tick, follows);
    const auto adapters =
        static_cast<std::uint64_t>(std::ranges::count_if(sample.devices, [](const DeviceSample& each) {
            return each.role == Role::pf || each.role == Role::software;
        }));
    if (boot_.adapters < adapters) {
        boot_.adapters = adapters;
        save_boot();
    }
    last_sample_ = tick;
    last_shot_ = {.interval = shot.interval, .totals = shot.totals, .counts = shot.counts};
}

// The values of the findings change all the time. Each sample has its own, so these need only follow slowly.
void Writer::note_verdict(const Verdict& verdict, Tick tick, bool begins_block) {
    const bool is_due = tick - verdict_tick_ >= std::chrono::minutes(1);
    const auto is_same = [&](const Finding& one, const Finding& other) {
        return rules::key_of(one) == rules::key_of(other) && one.severity == other.severity &&
               (one.severity == Severity::note || !is_due || one.found == other.found);
    };
    if (begins_block || verdict.status != verdict_.status ||
        !std::ranges::equal(verdict.findings, verdict_.findings, is_same)) {
        verdict_ = verdict;
        verdict_tick_ = tick;
        records_.put({Kind::verdict, tick, tick, pack(verdict)});
    }
}

// A job is charged with the intervals in which it began and ended, too.
void Writer::note_jobs(const Shot& shot, Tick tick, bool follows) {
    const auto is_run = [](const JobRun& one, const JobRun& other) {
        return one.cgroup == other.cgroup && one.device == other.device;
    };
    bool has_changed = false;
    for (const JobRun& seen : shot.jobs) {
        if (std::ranges::none_of(jobs_, [&](const RecordedJob& each) { return is_run(each.run, seen); })) {
            jobs_.push_back({{Kind::job, tick, tick}, seen});
            has_changed = true;
        }
    }
    for (auto& [record, run] : jobs_) {
        const auto seen = std::ranges::find_if(
            shot.jobs, [&, &run = run](const JobRun& each) { return is_run(each, run); });
        if (seen != shot.jobs.end() || std::ranges::count(shot.devices_in_doubt, run.device) > 0) {
            record.last = tick;
            run.processes = std::max(run.processes, seen != shot.jobs.end() ? seen->processes : 0);
        } else {
            run.to = WallTime();
            has_changed = true;
        }
        if (follows && last_shot_ && last_shot_->totals.contains(run.device) &&
            shot.totals.contains(run.device)) {
            add_traffic(run.traffic, last_shot_->totals.at(run.device), shot.totals.at(run.device));
        }
        if ((follows || !run.to) && is_worse(shot.frame.past.verdict.status, run.worst)) {
            run.worst = shot.frame.past.verdict.status;
            has_changed = true;
        }
    }
    if (has_changed) {
        save_jobs();
        std::erase_if(jobs_, [](const RecordedJob& each) { return each.run.to.has_value(); });
    }
}

void Writer::save(RecordedJob& job) {
    job.record.data = pack(job.run);
    job.record.id = records_.put(job.record);
}

void Writer::save_jobs() {
    for (RecordedJob& job : jobs_) {
        save(job);
    }
}

void Writer::add(const Event& event, const Moment& now) {
    const Tick latest = tick_of(now);
    const auto previous = records_.at_or_before(Kind::event);
    const Tick earliest = std::max(boot_record_.first, previous ? previous->last : first_tick);
    const Tick tick = std::max(std::min(boot_.tick_at(event.time), latest), earliest);
    records_.put({Kind::event, tick, tick, pack(event)});
}

void Writer::keep(const Past& past, const Moment& now) {
    records_.erase(Kind::memory, last_tick);
    records_.put({Kind::memory, newest_, newest_, pack(Memory{boot_.id, boot_.kernel, now, encode(past)})});
}

void Writer::finish() {
    save_jobs();
    boot_.ended_in_order = true;
    save_boot();
}

void Writer::forget_up_to(Tick tick) {
    for (const Kind kind :
         {Kind::block, Kind::times, Kind::verdict, Kind::event, Kind::job, Kind::jump, Kind::blur}) {
        records_.erase(kind, tick);
    }
    records_.erase(Kind::boot, std::min(tick, boot_record_.first - one_tick));
    save_jobs();
}

void Writer::forget_older_than(Duration age) {
    if (const auto times = records_.at_or_before(Kind::times, newest_ - whole_ticks(age))) {
        forget_up_to(times->last);
    }
}

// Where there are no samples, events go, the older half at a time.
bool Writer::forget_oldest() {
    if (!records_.at_or_after(Kind::times)) {
        fold();
    }
    const auto times = records_.at_or_after(Kind::times);
    const auto event = records_.at_or_after(Kind::event);
    if (times || event) {
        forget_up_to(times ? times->last : event->last + (newest_ - event->last) / 2);
    }
    return times || event;
}

}  // namespace rdmafs::store
