#include "mount-helpers/rdmafs-top/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "mount-helpers/rdmafs-top/line.hpp"

namespace rdmafs::top {

std::string three_digits(double number) {
    if (number < 0.0005) {
        return number > 0 ? "<0.001" : "0";
    }
    return fmt::format("{:.{}f}", number,
                       number >= 99.95    ? 0
                       : number >= 9.995  ? 1
                       : number >= 0.9995 ? 2
                                          : 3);
}

std::string brief(Figure figure) {
    if (!figure) {
        return std::string(unknown_field);
    }
    std::size_t thousands = 0;
    for (; *figure >= 999.5 && thousands < 6; ++thousands) {
        *figure /= 1000;
    }
    if (thousands == 0) {
        return *figure == std::round(*figure) ? fmt::format("{:.0f}", *figure) : three_digits(*figure);
    }
    return three_digits(*figure) + std::string_view(" kMGTPE").at(thousands);
}

std::string traffic_of(Figure bytes, Figure packets) {
    return bytes ? three_digits(*bytes / bytes_in_gigabit) : brief(packets) + (packets ? "p" : "");
}

Figure share_of(const PortView& port, Figure bytes) {
    return bytes && port.gigabits > 0 ? Figure(*bytes / bytes_in_gigabit / *port.gigabits) : std::nullopt;
}

std::string bars_of(const PortView& port, double fastest_gigabits, std::size_t width, bool shows_all) {
    const std::span<const Figure> trail =
        std::span(port.trail).last(shows_all ? port.trail.size() : std::min(width, port.trail.size()));
    double full = port.gigabits.value_or(fastest_gigabits) * bytes_in_gigabit;
    for (const Figure bytes : trail) {
        full = std::max(full, bytes.value_or(0));
    }
    const std::size_t count = std::min(width, trail.size());
    std::string bars(width - count, ' ');
    for (std::size_t at = 0; at < count; ++at) {
        double sum = 0;
        double known = 0;
        for (std::size_t each = at * trail.size() / count; each < (at + 1) * trail.size() / count; ++each) {
            sum += trail[each].value_or(0);
            known += trail[each] ? 1 : 0;
        }
        const double height =
            sum > 0 ? std::ceil(std::min(sum / known / full, 1.0) * (bar_heights.size() - 1)) : 0;
        bars += known > 0 ? bar_heights.at(static_cast<std::size_t>(height)) : ' ';
    }
    return bars;
}

}  // namespace rdmafs::top
