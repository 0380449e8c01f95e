#pragma once

#include "formatters/rows/health.hpp"

// Whether one FOUND is worse than another of its check, cause by cause. What cannot be compared is worse.
namespace rdmafs::rules {

enum class AbsentCauses : std::uint8_t { have_cleared, may_be_hidden };

// What stays accepted of a value, or nothing if the finding is worse than that. A cause that has cleared is
// dropped, and a count is taken as it is now. A measured level wanders, so it keeps the value that it was
// given.
std::optional<std::string> still_accepted(const Finding& finding, std::string_view accepted,
                                          AbsentCauses absent);

// Of two findings at one place and of one severity.
Finding worst_of(const Finding& one, const Finding& other);

}  // namespace rdmafs::rules
