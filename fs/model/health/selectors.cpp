#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "formatters/checks.hpp"
#include "formatters/parse.hpp"
#include "fs/drivers/drivers.hpp"
#include "fs/model/health/acceptances.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::rules {
namespace {

bool is_glob(std::string_view text) {
    return text.find_first_of("*?[") != std::string_view::npos;
}

// Whether the glob matches any text of this shape, in which d is a digit, h a hexadecimal one and f a
// function's.
bool can_match(std::string_view glob, std::string_view shape) {
    if (glob.starts_with('*')) {
        glob.remove_prefix(std::min(glob.find_first_not_of('*'), glob.size()));
        for (std::size_t skipped = 0; skipped <= shape.size(); ++skipped) {
            if (can_match(glob, shape.substr(skipped))) {
                return true;
            }
        }
        return false;
    }
    if (glob.empty() || shape.empty()) {
        return glob.empty() && shape.empty();
    }
    const std::size_t close = glob.starts_with('[') ? glob.find(']', 2) : std::string_view::npos;
    const std::string one(glob.substr(0, close == std::string_view::npos ? 1 : close + 1));
    const std::string_view possible = shape[0] == 'h'   ? "0123456789abcdef"
                                      : shape[0] == 'd' ? "0123456789"
                                      : shape[0] == 'f' ? "01234567"
                                                        : shape.substr(0, 1);
    return std::ranges::any_of(possible,
                               [&](char each) {
                                   return fnmatch(one.c_str(), std::string{each}.c_str(), FNM_CASEFOLD) == 0;
                               }) &&
           can_match(glob.substr(one.size()), shape.substr(1));
}

bool can_be_address(std::string_view glob) {
    return can_match(glob, "hhhh:hh:hh.f") || can_match(glob, "hhhhh:hh:hh.f");
}

// Why no finding could ever be there; nothing if one could.
std::optional<std::string> flaw_in(const Selector& selector) {
    constexpr std::size_t longest_name = 63;
    const std::string& place = *selector.place;
    const bool names_device = place.find(':') == std::string::npos;
    if (place.empty() ||
        (names_device ? !is_glob(place) && place.size() > longest_name : !can_be_address(place))) {
        return "names no place; write @DEVICE, @DEVICE/PORT, or a PCI address such as @0000:3b:00.0";
    }
    const auto can_be_port = [&](std::string_view shape) { return can_match(*selector.port, shape); };
    if (selector.port && std::ranges::none_of(std::array{"d", "dd", "ddd", "dddd"}, can_be_port)) {
        return "names no port; write its number, as in @mlx5_0/1";
    }
    const Check::Scope scope = check_named(text::lower_case(selector.check)).scope;
    if (scope == Check::Scope::node && place != "*") {
        return "can never match, because that check is of the whole node; leave out the @";
    }
    if (scope != Check::Scope::port && selector.port) {
        return "can never match, because that check is not of a port; leave out the port";
    }
    if (scope == Check::Scope::function && !can_be_address(place)) {
        return "can never match, because that check finds no device; give the PCI address";
    }
    return std::nullopt;
}

// lspci leaves out the domain 0000, and a port may be written 01.
void add_where(Selector& selector, std::string_view where) {
    const std::size_t slash = where.find('/');
    const std::string place(text::trimmed(where.substr(0, slash)));
    const bool lacks_domain =
        place.find(':') != std::string::npos && !can_be_address(place) && can_match(place, "hh:hh.f");
    selector.place = lacks_domain ? "0000:" + place : place;
    if (slash != std::string_view::npos) {
        std::string_view port = text::trimmed(where.substr(slash + 1));
        while (port.size() > 1 && port.starts_with('0')) {
            port.remove_prefix(1);
        }
        selector.port = port;
    }
}

}  // namespace

Selector parse_selector(std::string_view context, std::string_view value) {
    constexpr std::size_t longest = 200;
    const auto refuse = [&](std::string_view why) {
        return Error(EINVAL, fmt::format("{}{} {}", context, value, why));
    };
    const std::size_t at = value.find('@');
    Selector selector{std::string(text::trimmed(value.substr(0, at)))};
    if (selector.check.empty() || value.size() > longest) {
        throw refuse(fmt::format("is malformed; write {0}CHECK or {0}CHECK@WHERE", context));
    }
    // A glob passes, since it may be meant for a counter that only some driver has.
    const auto names = list_of(checks(), [](const Check& check) { return std::string(check.name); });
    const std::string name = text::lower_case(selector.check);
    const auto has_threshold = [](std::string_view counter) {
        return drivers::meaning_of(drivers::generic_driver(), CounterSource::driver, counter).symptom !=
               drivers::Symptom::none;
    };
    if (!is_glob(name) && std::ranges::count(names, name) == 0 && !has_threshold(selector.check) &&
        !has_threshold(name)) {
        const auto nearest = text::nearest(name, names);
        throw refuse(fmt::format("names no check; {} rdmafs-health(7)",
                                 nearest ? fmt::format("did you mean \"{}\"? See", *nearest) : "see"));
    }
    if (at != std::string_view::npos) {
        add_where(selector, value.substr(at + 1));
        if (const auto flaw = flaw_in(selector)) {
            throw refuse(*flaw);
        }
    }
    return selector;
}

}  // namespace rdmafs::rules
