#include "netlink/pace.hpp"

#include <algorithm>

namespace rdmafs::netlink {
namespace {

constexpr std::chrono::nanoseconds brief_call = std::chrono::milliseconds(100);
constexpr std::size_t max_growth = 4;

// Other sizes move the boundaries, so that a pass covers the gaps of the one before.
constexpr std::size_t added_each_pass = 512;
constexpr std::size_t withheld_each_pass = std::size_t{3} * 1024;

// Only a last chunk with room to spare proves that the table has ended. Where another dump would cost
// a command for each row, the chunk that may be the last gets that room.
constexpr std::size_t room_to_spare = std::size_t{5} * 1024;
constexpr std::size_t error_of_forecast = std::size_t{2} * 1024;

}  // namespace

std::size_t Pace::begin_pass(std::size_t pass, std::optional<std::uint64_t> rows) {
    pass_ = pass;
    rows_left_ = rows.value_or(0);
    return chunk_after({});
}

std::size_t Pace::chunk_after(const Session::Dump::Build& queued) const {
    if (kind_.unbounded_rows) {
        return full_chunk;
    }
    const std::size_t room = kind_.in_firmware ? room_to_spare : 0;
    const std::size_t size =
        std::min(proven_ + added_each_pass * pass_, full_chunk - room - withheld_each_pass * pass_);
    const bool may_be_last = rows_left_ * row_size_ <= queued.capacity + size + error_of_forecast;
    return may_be_last ? size + room : size;
}

void Pace::learn(std::size_t bytes, std::size_t rows, std::chrono::nanoseconds time) {
    if (rows == 0) {
        return;
    }
    rows_left_ -= std::min<std::uint64_t>(rows, rows_left_);
    row_size_ = bytes / rows;
    const auto growth = static_cast<std::size_t>(brief_call / std::max(time, std::chrono::nanoseconds(1)));
    proven_ = std::max(proven_, bytes * std::min(growth, max_growth));
}

std::size_t Pace::batch() const {
    return std::clamp<std::size_t>(proven_ / row_size_, 1, Session::max_batch);
}

}  // namespace rdmafs::netlink
