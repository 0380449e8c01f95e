#include "mount-helpers/sources/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// Returns the start of the next line. The text ends in a newline.
const char* split_line(const char* at, std::vector<std::string_view>& fields) {
    while (*at != '\n') {
        const char* start = at;
        while (*at != ' ' && *at != '\n') {
            ++at;
        }
        if (at == start) {
            ++at;
        } else {
            fields.emplace_back(start, static_cast<std::size_t>(at - start));
        }
    }
    return at + 1;
}

std::optional<double> number_in(std::string_view field) {
    const auto number = text::whole<double>(field);
    return number >= 0.0 && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace

TextTable::TextTable(std::string text, std::string_view name) {
    const std::string& kept = contents_->text = std::move(text);
    if (!kept.ends_with('\n') || kept.front() < 'A' || kept.front() > 'Z') {
        throw Error(EBADMSG, fmt::format("{} is not a whole table", name));
    }
    const char* end = kept.data() + kept.size();
    for (const char* at = split_line(kept.data(), contents_->headers); at != end;) {
        const std::size_t start = contents_->fields.size();
        at = split_line(at, contents_->fields);
        if (contents_->fields.size() - start != headers().size()) {
            throw Error(EBADMSG,
                        fmt::format("line {} of {} does not fit its header", rows_.size() + 2, name));
        }
        rows_.emplace_back(*contents_, start);
    }
}

std::string_view TextTable::Row::operator[](std::string_view header) const {
    const auto& headers = contents_->headers;
    const auto found = std::ranges::find(headers, header);
    return found != headers.end() ? at(static_cast<std::size_t>(found - headers.begin())) : unknown_field;
}

std::optional<double> TextTable::Row::number(std::string_view header) const {
    return number_in((*this)[header]);
}

std::optional<WallTime> TextTable::Row::time(std::string_view header) const {
    constexpr int last_year = 300;  // after 1900; the clock's range ends in 2262
    constexpr double minute = 61;
    const std::string field((*this)[header]);
    std::tm parts{};
    const char* rest = strptime(field.c_str(), "%Y-%m-%dT%H:%M:", &parts);
    if (rest == nullptr || !field.ends_with('Z') || parts.tm_year < 0 || parts.tm_year > last_year) {
        return std::nullopt;
    }
    const auto seconds = number_in({rest, &field.back()});
    if (!seconds || *seconds > minute) {
        return std::nullopt;
    }
    return std::chrono::system_clock::from_time_t(timegm(&parts)) +
           std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(*seconds));
}

std::string unescaped(std::string_view field) {
    constexpr int octal = 8;
    std::string name;
    while (!field.empty()) {
        const bool is_escape = field.size() >= 4 && field.front() == '\\';
        const auto byte = is_escape ? text::whole<unsigned char>(field.substr(1, 3), octal) : std::nullopt;
        name += byte ? static_cast<char>(*byte) : field.front();
        field.remove_prefix(byte ? 4 : 1);
    }
    return name;
}

}  // namespace rdmafs
