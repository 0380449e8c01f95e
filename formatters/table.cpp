#include "formatters/table.hpp"

#include <fmt/format.h>

#include "formatters/escape.hpp"
#include "formatters/numbers.hpp"
#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

void append_cell(std::string& out, const Cell& cell, std::string_view absent,
                 void (*append_text)(std::string&, std::string_view)) {
    const Cell::Value& value = cell.value();
    if (const auto* number = std::get_if<std::uint64_t>(&value)) {
        append_number(out, *number);
    } else if (const auto* view = std::get_if<std::string_view>(&value)) {
        append_text(out, *view);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        append_text(out, *text);
    } else if (const auto* fraction = std::get_if<double>(&value)) {
        constexpr double least_decimal = 0.001;
        out += *fraction > 0 && *fraction < least_decimal ? fmt::format("{:.1e}", *fraction)
                                                          : decimal(*fraction);
    } else {
        out += absent;
    }
}

}  // namespace

ColumnRoles parse_roles(std::string_view headings) {
    ColumnRoles roles;
    for (const std::string_view line : split(trimmed(headings), '\n')) {
        const auto role = static_cast<ColumnRole>(line.back() - '0');
        ColumnRole& known =
            roles.try_emplace(std::string(line.substr(0, line.find(' '))), role).first->second;
        known = role == ColumnRole::owner ? role : known;
    }
    return roles;
}

TableWriter::TableWriter(Format format, const std::vector<std::string_view>& headers)
    : format_(format), grid_(std::vector<std::size_t>(headers.size()), longest_aligned_field) {
    for (const std::string_view header : headers) {
        grid_.text() += header;
        grid_.end_field();
        json_keys_.push_back(fmt::format("{}\"{}\":", json_keys_.empty() ? "{" : ",", lower_case(header)));
    }
}

void TableWriter::add(const Cell& cell) {
    if (format_ == Format::aligned) {
        append_cell(grid_.text(), cell, "-", append_field);
        grid_.end_field();
        return;
    }
    if (column_ == 0) {
        json_ += json_.empty() ? "[\n" : ",\n";
    }
    json_ += json_keys_[column_];
    append_cell(json_, cell, "null", append_json_string);
    if (++column_ == json_keys_.size()) {
        json_ += '}';
        column_ = 0;
    }
}

std::string TableWriter::finish() {
    if (format_ == Format::aligned) {
        return grid_.finish();
    }
    json_ += json_.empty() ? "[]\n" : "\n]\n";
    return std::move(json_);
}

}  // namespace rdmafs::text
