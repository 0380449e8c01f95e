#pragma once

#include <array>

#include "mount-helpers/rdmafs-top/screen.hpp"
#include "mount-helpers/rdmafs-top/terminal.hpp"

namespace rdmafs::top {

inline constexpr auto described_keys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Left, Right", "go one sample back or forward through the history"},
    {"<, >", "go ten minutes back or forward"},
    {"e", "go to the previous event"},
    {"n", "return to now, or to the end of a capture"},
    {"Up, Down", "choose a port, or scroll; also PgUp, PgDn, Home and End"},
    {"Enter", "show the port's findings, cable and moving counters, or go back"},
    {"?", "show these keys, or go back"},
    {"q", "quit"},
});

// False for the key that quits.
bool obey(Key key, Browser& browser, Focus& focus, Size size);

}  // namespace rdmafs::top
