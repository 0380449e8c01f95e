#pragma once

#include <string>
#include <string_view>

#include "fs/sample/settings.hpp"
#include "netlink/posix/clock.hpp"

// The values of mount options. One that makes no sense throws a UsageError.
namespace rdmafs {

// "250ms", "0.25s", "2S", "1m"; a bare number is seconds.
Duration parse_duration(std::string_view option, std::string_view text,
                        std::chrono::hours longest = std::chrono::hours(24));

// In the largest unit that keeps it whole.
std::string duration_text(Duration duration);

// Those of keep_size=, expect= and ignore=.
std::uint64_t parse_size(std::string_view value);
Expectation parse_expectation(std::string_view value);
Selector parse_ignored(std::string_view value);

}  // namespace rdmafs
