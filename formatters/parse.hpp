#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "netlink/addresses.hpp"

// Reads values out of text, whether from sysfs, from a saved copy of it or from a keyboard.
// Text that is not wholly such a value gives nothing, never 0.
namespace rdmafs::text {

// Without a byte-order mark, surrounding white space or NUL padding.
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// The candidate that `typed` is most likely a slip for. Nothing if none is near.
std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& candidates);

template <class Number, class... How>
std::optional<Number> whole(std::string_view text, How... how) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, how...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> parse_number(std::string_view text);

// The 4 of "4: ACTIVE".
std::optional<std::uint8_t> parse_numbered(std::string_view text);

// The 2.5 of "2.5 Gb/sec (1X SDR)". A rate of 0 is no rate.
std::optional<double> parse_gigabits(std::string_view text);

std::optional<AddressBytes> parse_gid(std::string_view text);
std::optional<Guid> parse_guid(std::string_view text);

// Whether this is a PCI address, such as 0000:3b:00.0.
bool is_pci_address(std::string_view text);

}  // namespace rdmafs::text
