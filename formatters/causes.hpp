#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formatters/rows/health.hpp"

// A place has one finding for each check, but that can have several causes, such as two sensors. It names
// all that count, or an accepted one would hide the rest.
namespace rdmafs::rules {

// Of at least one cause, all of one check and place.
Finding combined(std::span<const Finding> causes);

// What each cause added to a FOUND or an EXPECTED. An EXPECTED that all share stands once.
std::vector<std::string_view> causes_in(std::string_view value);

}  // namespace rdmafs::rules
