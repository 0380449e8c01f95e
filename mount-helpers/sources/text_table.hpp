#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "netlink/posix/clock.hpp"

namespace rdmafs {

inline constexpr std::string_view unknown_field = "-";
inline constexpr double bytes_in_gigabit = 125e6;
inline constexpr double where_waits_stop = UINT32_MAX;

// One of the tree's tables, read back. Fields keep their escapes.
class TextTable {
    struct Contents {
        std::string text;
        std::vector<std::string_view> headers;
        std::vector<std::string_view> fields;
    };

public:
    // Valid for as long as any copy of its table is.
    class Row {
    public:
        Row(const Contents& contents, std::size_t start) : contents_(&contents), start_(start) {}

        // Unknown if the table is of a release that lacked the column.
        std::string_view operator[](std::string_view header) const;
        [[nodiscard]] std::string_view at(std::size_t column) const {
            return contents_->fields[start_ + column];
        }
        [[nodiscard]] std::optional<double> number(std::string_view header) const;
        [[nodiscard]] std::optional<WallTime> time(std::string_view header) const;

    private:
        const Contents* contents_;
        std::size_t start_;
    };

    TextTable() = default;
    // Throws if the text is no whole table. `name` is for that error.
    TextTable(std::string text, std::string_view name);

    [[nodiscard]] const std::vector<std::string_view>& headers() const { return contents_->headers; }
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

private:
    std::shared_ptr<Contents> contents_ = std::make_shared<Contents>();
    std::vector<Row> rows_;
};

std::string unescaped(std::string_view field);

inline bool is_active_state(std::string_view state) {
    return state.starts_with("ACTIVE");
}

}  // namespace rdmafs
