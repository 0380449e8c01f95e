#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formatters/rows/health.hpp"

// A place has one finding for each check, but that can have several causes, such as two sensors. It names
// all that count, or an accepted one would hide the rest.
namespace rdmafs {

// It needs no quotes in a shell, where FOUND is pasted into a line for `accept`.
inline constexpr std::string_view between_causes = ",and,";

// Both take at least one cause, all of one check and place. An EXPECTED or a serial that all share stands
// once.
Finding joined(std::span<const Finding> causes);
// Those of the worst severity, or the first if they are notes.
Finding joined_at_worst(std::vector<Finding> causes);

std::vector<Finding> causes_of(const Finding& finding);
std::vector<std::string_view> causes_in(std::string_view found);

}  // namespace rdmafs
