#pragma once

#include "mount-helpers/sources/source.hpp"
#include "mount-helpers/sources/text_table.hpp"

// Finds the samples of a source's history, through the table `when`. Nothing where there is none.
namespace rdmafs {

struct Covered {
    WallTime from;
    WallTime to;
    double samples = 0;

    [[nodiscard]] double seconds() const { return std::chrono::duration<double>(to - from).count(); }
};

// As a WHEN.
std::string moment(WallTime time);
std::string span(WallTime from, WallTime to);

Covered covered_in(const TextTable& when);
std::optional<Covered> covered_by(const Source& source, const std::string& when);
// Throws what is wrong with `when`.
Covered must_cover(const Source& source, const std::string& when);

// What a WHEN calls now. For a capture, it is its last sample.
WallTime present_of(const Source& source);

// Both look across gaps.
std::optional<WallTime> sample_at_or_before(const Source& source, WallTime time);
std::optional<WallTime> sample_after(const Source& source, WallTime time);

// The smallest step that a WHEN can take.
inline constexpr std::chrono::milliseconds instant{1};

}  // namespace rdmafs
