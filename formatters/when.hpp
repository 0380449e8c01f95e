#pragma once

#include <optional>
#include <string_view>

#include "netlink/posix/clock.hpp"

namespace rdmafs::text {

struct When {
    WallTime from;
    std::optional<WallTime> to;  // absent for a moment
};

// By its name in lower case, such as ms, min or hours.
std::optional<Duration> time_unit(std::string_view name);

// A moment or a span, as rdmafs-history(7) describes them. Nothing if the text is neither.
std::optional<When> parse_when(std::string_view text, WallTime now);

}  // namespace rdmafs::text
