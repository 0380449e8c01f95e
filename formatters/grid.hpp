#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rdmafs::text {

// Any user can make one list of QPs kilobytes long, and many rows that would be padded to match it.
inline constexpr std::size_t longest_aligned_field = 72;

// Collects fields, row by row, and pads them once every width is known. Only the text is kept.
class Grid {
public:
    // A field beyond `longest_aligned` shifts the rest of its row instead of widening every row.
    explicit Grid(std::vector<std::size_t> minimum_widths, std::size_t longest_aligned = SIZE_MAX);

    // Append a field to this, then call end_field().
    std::string& text() { return fields_; }
    void end_field();

    // A column is one wider than its longest field. The last is padded only to its minimum width.
    [[nodiscard]] std::string finish() const;

private:
    std::vector<std::size_t> widths_;
    std::size_t longest_aligned_;
    std::string fields_;  // each ends in a newline
    std::size_t field_start_ = 0;
    std::size_t column_ = 0;
    std::size_t rows_ = 0;
    std::size_t unaligned_bytes_ = 0;  // of the last column, and of overlong fields
};

}  // namespace rdmafs::text
