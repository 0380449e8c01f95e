#pragma once

#include "mount-helpers/rdmafs-top/view.hpp"

// Numbers, in the few columns that a screen has for them.
namespace rdmafs::top {

// Three digits, and never 0 for what is more.
std::string three_digits(double number);
std::string brief(Figure figure);
// Some drivers count only packets.
std::string traffic_of(Figure bytes, Figure packets);
Figure share_of(const PortView& port, Figure bytes);

// The latest samples or, of a span, all of them in so many means. A link that is down has no rate of its own
// to scale by.
std::string bars_of(const PortView& port, double fastest_gigabits, std::size_t width, bool shows_all);

}  // namespace rdmafs::top
