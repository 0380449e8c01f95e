#include "formatters/grid.hpp"

#include <algorithm>

namespace rdmafs::text {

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

}  // namespace rdmafs::text
