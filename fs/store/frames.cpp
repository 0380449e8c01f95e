#include "fs/store/frames.hpp"

#include "fs/sample/encoding.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::store {

Steps joined_steps(const std::vector<Record>& steps) {
    Steps all;
    for (const Record& record : steps) {
        const auto step = unpack<Steps>(record.data);
        all.interval = step.interval;
        all.shapes += step.shapes;
        all.numbers += step.numbers;
    }
    return all;
}

void Frames::open_block_of(Tick tick) {
    steps_taken_ = 0;
    const auto times = records_.at_or_after(Kind::times, tick);
    if (const auto block = records_.at_or_after(Kind::block, tick); block && times) {
        ticks_ = list_of(samples_in(*times), &Sampled::tick);
        reader_.emplace(unpack<Steps>(block->data));
    } else {
        const std::vector<Record> steps = records_.all(Kind::step);
        ticks_ = list_of(steps, &Record::last);
        reader_.emplace(joined_steps(steps));
    }
}

Frame Frames::at(Tick tick) {
    if (steps_taken_ == 0 || tick < ticks_[steps_taken_ - 1] || tick > ticks_.back()) {
        open_block_of(tick);
    }
    if (!reader_ || !std::ranges::binary_search(ticks_, tick)) {
        throw Error(EBADMSG, "a sample is missing from the history");
    }
    for (; steps_taken_ < ticks_.size() && ticks_[steps_taken_] <= tick; ++steps_taken_) {
        reader_->advance();
    }
    Frame frame = decode_frame(reader_->value());
    frame.past.verdict.time = frame.sample.time.wall;
    return frame;
}

}  // namespace rdmafs::store
