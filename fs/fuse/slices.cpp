#include "fs/fuse/slices.hpp"

#include <algorithm>

namespace rdmafs::fuse {
namespace {

constexpr std::size_t large_slice = std::size_t{16} << 10U;
// Both allow for readers that wait for something else meanwhile, such as a pipe.
constexpr std::chrono::milliseconds longest_turn{2};
constexpr std::size_t turns_per_processor = 4;

}  // namespace

Slices::Slices() : most_turns_(turns_per_processor * processor_count()) {}

Slices::~Slices() {
    for (const Slice& slice : put_off_) {
        fuse_reply_buf(slice.call, slice.bytes.data(), slice.bytes.size());
    }
}

void Slices::reply(fuse_req_t call, Handle file, const Text& text, std::string_view slice) {
    if (slice.size() < large_slice || turns_.contains(file)) {
        fuse_reply_buf(call, slice.data(), slice.size());
    } else {
        fuse_req_interrupt_func(call, nullptr, nullptr);  // it waits for no answer any more
        put_off_.push_back({call, file, text, slice});
    }
}

Due Slices::next_due() const {
    if (put_off_.empty()) {
        return std::nullopt;
    }
    return turns_.size() < most_turns_ ? TimePoint() : std::ranges::min(values_of(turns_));
}

void Slices::send_if_due(TimePoint now) {
    std::erase_if(turns_, [&](const auto& turn) { return turn.second <= now; });
    if (!put_off_.empty() && turns_.size() < most_turns_) {
        const Slice& slice = put_off_.front();
        fuse_reply_buf(slice.call, slice.bytes.data(), slice.bytes.size());
        turns_[slice.file] = now + longest_turn;
        put_off_.pop_front();
    }
}

}  // namespace rdmafs::fuse
