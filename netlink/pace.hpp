#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "netlink/object_reader.hpp"

namespace rdmafs::netlink {

// How much a census asks of the kernel in one call. Any row may call the driver, and nothing shows
// progress during a call, so calls start as small as they can be and grow only while they prove quick.
class Pace {
public:
    explicit Pace(const ObjectKind& kind) : kind_(kind) {}

    // Returns the size of the pass's first chunk. `rows` is how many the table is thought to have.
    std::size_t begin_pass(std::size_t pass, std::optional<std::uint64_t> rows);
    [[nodiscard]] std::size_t chunk_after(const Session::Dump::Build& queued) const;
    void learn(std::size_t bytes, std::size_t rows, std::chrono::nanoseconds time);

    // How many ids to ask about in one send.
    [[nodiscard]] std::size_t batch() const;

private:
    const ObjectKind& kind_;
    std::size_t proven_ = smallest_chunk();
    std::size_t row_size_ = 75;  // until one is seen: between a UD and an RC QP's
    std::size_t pass_ = 0;
    std::uint64_t rows_left_ = 0;
};

}  // namespace rdmafs::netlink
