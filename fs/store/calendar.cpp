#include "fs/store/calendar.hpp"

namespace rdmafs::store {
namespace {

std::optional<Sampled> sample_of_step(const std::optional<Record>& step) {
    return step ? std::optional(Sampled{step->last, unpack<Steps>(step->data).interval}) : std::nullopt;
}

}  // namespace

std::vector<Sampled> samples_in(const Record& times) {
    const auto [interval, ticks_apart] = unpack<Times>(times.data);
    std::vector<Sampled> samples{{times.first, interval}};
    for (const std::int64_t apart : ticks_apart) {
        if (apart <= 0 || apart > (times.last - samples.back().tick) / one_tick) {
            break;
        }
        samples.push_back({samples.back().tick + apart * one_tick, interval});
    }
    if (samples.back().tick != times.last) {
        throw Error(EBADMSG, "the times of some samples are damaged");
    }
    return samples;
}

Calendar::Calendar(const Records& records) : records_(records) {
    for (const Record& record : records.all(Kind::boot)) {
        boots_.push_back({record.first, record.last, unpack<Boot>(record.data)});
    }
    if (boots_.empty()) {
        throw Error(ENOENT, "nothing has been recorded yet");
    }
    // The record of the newest boot is not rewritten for each sample.
    const auto newest = at_or_before(last_tick);
    end_ = newest ? newest->tick : boots_.back().last;
    boots_.back().last = std::max(boots_.back().last, end_);
}

const Calendar::Known& Calendar::boot_of(Tick tick) const {
    const auto next = std::ranges::upper_bound(boots_, tick, {}, &Known::first);
    return next == boots_.begin() ? *next : *std::prev(next);
}

Tick Calendar::tick_of(WallTime time) const {
    for (const bool must_cover : {true, false}) {
        Tick next = last_tick;
        for (std::size_t at = boots_.size(); at > 0; --at) {
            const Known& each = boots_[at - 1];
            if (const Tick tick = each.boot.tick_at(time);
                tick >= each.first && (!must_cover || tick <= each.last)) {
                return std::min(tick, next - one_tick);
            }
            next = each.first;
        }
    }
    return boots_.front().boot.tick_at(time);
}

WallTime Calendar::time_of(Tick tick) const {
    return WallTime(tick.time_since_epoch() + boot_of(tick).boot.offset);
}

std::optional<Sampled> Calendar::at_or_before(Tick tick) const {
    if (const auto step = sample_of_step(records_.at_or_before(Kind::step, tick))) {
        return step;
    }
    auto times = records_.at_or_after(Kind::times, tick);
    if (!times || times->first > tick) {
        times = records_.at_or_before(Kind::times, tick);
    }
    if (!times) {
        return std::nullopt;
    }
    const std::vector<Sampled> samples = samples_in(*times);
    return *std::prev(std::ranges::upper_bound(samples, tick, {}, &Sampled::tick));
}

std::optional<Sampled> Calendar::at_or_after(Tick tick) const {
    if (const auto times = records_.at_or_after(Kind::times, tick)) {
        const std::vector<Sampled> samples = samples_in(*times);
        return *std::ranges::lower_bound(samples, tick, {}, &Sampled::tick);
    }
    return sample_of_step(records_.at_or_after(Kind::step, tick));
}

std::vector<Sampled> Calendar::between(Tick from, Tick to) const {
    std::vector<Sampled> samples;
    const auto reaching_past = records_.at_or_after(Kind::times, to);
    for (const Record& times : records_.all(Kind::times, from, reaching_past ? reaching_past->last : to)) {
        std::ranges::copy_if(samples_in(times), std::back_inserter(samples),
                             [&](const Sampled& each) { return from <= each.tick && each.tick <= to; });
    }
    for (const Record& step : records_.all(Kind::step, from, to)) {
        samples.push_back({step.last, unpack<Steps>(step.data).interval});
    }
    return samples;
}

std::vector<BootRun> Calendar::boots() const {
    std::vector<BootRun> rows;
    for (const auto& [first, last, boot] : boots_) {
        if (rows.empty() || rows.back().id != boot.id) {
            rows.push_back({boot.id, time_of(first)});
        }
        rows.back() = {boot.id,     rows.back().from, time_of(last),
                       boot.kernel, boot.adapters,    boot.ended_in_order};
    }
    rows.back().ended_in_order.reset();
    return rows;
}

}  // namespace rdmafs::store
