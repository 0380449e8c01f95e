#include "formatters/parse.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace rdmafs::text {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 0; at < to.size(); ++at) {
            diagonal = std::exchange(
                row[at + 1], std::min({row[at + 1] + 1, row[at] + 1, diagonal + (letter == to[at] ? 0 : 1)}));
        }
    }
    return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
    using namespace std::string_view_literals;
    constexpr auto byte_order_mark = "\xef\xbb\xbf"sv;
    constexpr auto padding = " \t\r\n\v\f\0"sv;
    if (text.starts_with(byte_order_mark)) {
        text.remove_prefix(byte_order_mark.size());
    }
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
        end = text.find(separator);
        parts.push_back(text.substr(0, end));
    }
    return parts;
}

std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& candidates) {
    std::optional<std::string> found;
    std::size_t least = std::max<std::size_t>(typed.size() * 2 / 5, 1) + 1;
    for (const std::string& candidate : candidates) {
        // Letters in the wrong order are one slip.
        const bool shuffled =
            std::is_permutation(typed.begin(), typed.end(), candidate.begin(), candidate.end());
        if (const std::size_t distance = shuffled ? 1 : edit_distance(typed, candidate); distance < least) {
            least = distance;
            found = candidate;
        }
    }
    return found;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
    text = trimmed(text);
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    return hexadecimal ? whole<std::uint64_t>(text.substr(2), 16) : whole<std::uint64_t>(text);
}

std::optional<std::uint8_t> parse_numbered(std::string_view text) {
    return whole<std::uint8_t>(trimmed(text.substr(0, text.find(':'))));
}

std::optional<double> parse_gigabits(std::string_view text) {
    constexpr double implausible = 1e9;
    const std::size_t unit = lower_case(text).find("gb/s");
    const auto rate = unit == std::string::npos ? std::nullopt : whole<double>(trimmed(text.substr(0, unit)));
    return rate && *rate > 0 && *rate < implausible ? rate : std::nullopt;
}

std::optional<AddressBytes> parse_gid(std::string_view text) {
    AddressBytes bytes{};
    return inet_pton(AF_INET6, std::string(trimmed(text)).c_str(), bytes.data()) == 1 ? std::optional(bytes)
                                                                                      : std::nullopt;
}

std::optional<Guid> parse_guid(std::string_view text) {
    const auto gid = parse_gid("0:0:0:0:" + std::string(trimmed(text)));
    return gid ? std::optional(guid_in(*gid)) : std::nullopt;
}

bool is_pci_address(std::string_view text) {
    const std::vector<std::string_view> parts = split(text, ':');
    return parts.size() == 3 && parts[2].size() == 4 && parts[2][2] == '.' &&
           text.find_first_not_of("0123456789abcdef:.") == std::string_view::npos;
}

}  // namespace rdmafs::text
