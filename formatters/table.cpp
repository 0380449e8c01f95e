#include "formatters/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "formatters/escape.hpp"

namespace rdmafs::text {
namespace {

// Any user can make one list of QPs kilobytes long, and many rows that would be padded to match it.
constexpr std::size_t longest_aligned_field = 72;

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
        out += decimal(*fraction);
    } else {
        out += absent;
    }
}

}  // namespace

void append_number(std::string& out, std::uint64_t number) {
    const fmt::format_int digits(number);
    out.append(digits.data(), digits.size());
}

std::string decimal(double number) {
    std::string text = fmt::format("{:.3f}", number);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') {
        text.pop_back();
    }
    return text;
}

Grid::Grid(std::vector<std::size_t> minimum_widths, std::size_t longest_aligned)
    : widths_(std::move(minimum_widths)), longest_aligned_(longest_aligned) {}

void Grid::end_field() {
    const std::size_t length = fields_.size() - field_start_;
    fields_ += '\n';
    field_start_ = fields_.size();
    if (column_ + 1 < widths_.size()) {
        if (length > longest_aligned_) {
            unaligned_bytes_ += length + 1;
        } else {
            widths_[column_] = std::max(widths_[column_], length + 1);
        }
        ++column_;
    } else {
        unaligned_bytes_ += std::max(widths_.back(), length) + 1;
        column_ = 0;
        ++rows_;
    }
}

std::string Grid::finish() const {
    std::size_t leading_width = 0;
    for (std::size_t column = 0; column + 1 < widths_.size(); ++column) {
        leading_width += widths_[column];
    }
    std::string out(rows_ * leading_width + unaligned_bytes_, ' ');
    auto from = fields_.begin();
    auto to = out.begin();
    for (std::size_t row = 0; row < rows_; ++row) {
        for (const std::size_t& width : widths_) {
            const auto column_end = to + static_cast<std::ptrdiff_t>(width);
            for (; *from != '\n'; ++from, ++to) {
                *to = *from;
            }
            ++from;
            to = std::max(&width == &widths_.back() ? to : to + 1, column_end);
        }
        *to++ = '\n';
    }
    out.erase(to, out.end());
    return out;
}

TableWriter::TableWriter(Format format, const std::vector<std::string_view>& headers)
    : format_(format), grid_(std::vector<std::size_t>(headers.size()), longest_aligned_field) {
    for (const std::string_view header : headers) {
        grid_.text() += header;
        grid_.end_field();
        std::string key = fmt::format("{}\"{}\":", json_keys_.empty() ? "{" : ",", header);
        std::transform(key.begin(), key.end(), key.begin(),
                       [](char c) { return static_cast<char>(std::tolower(c)); });
        json_keys_.push_back(std::move(key));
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
