#pragma once

#include "fs/model/health/worsening.hpp"
#include "fs/sample/past.hpp"
#include "fs/sample/settings.hpp"

// The lines of `accept`, and which findings they cover.
namespace rdmafs::rules {

struct AcceptLine {
    bool drops = false;
    Acceptance acceptance;
};

// Nothing for a line that is empty, or only a comment. It throws EINVAL with the cause.
std::optional<AcceptLine> parse_accept_line(std::string_view line, WallTime now);

// Without its comment.
std::string accept_line(const Acceptance& acceptance);
// All that are in force.
std::string accept_text(const std::vector<Acceptance>& acceptances);

bool is_about(const Acceptance& acceptance, const Finding& finding);
// The value at which it holds the finding from now on, if it accepts it.
std::optional<std::string> accepted_at(const Acceptance& acceptance, const Finding& finding, WallTime now,
                                       AbsentCauses absent);

inline bool accepts(const Acceptance& acceptance, const Finding& finding, WallTime now) {
    return accepted_at(acceptance, finding, now, AbsentCauses::have_cleared).has_value();
}

// A finding's check and place. It stays the same when the device gets another name.
std::string place_of(const Finding& finding);

inline bool stood_before(const Settling& boot, const Finding& finding) {
    return boot.old_faults.contains(place_of(finding));
}

// CHECK[@WHERE]. It throws EINVAL for one that could never match, with `context` before the value.
Selector parse_selector(std::string_view context, std::string_view value);

}  // namespace rdmafs::rules
