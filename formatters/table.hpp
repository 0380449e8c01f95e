#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "formatters/names.hpp"

namespace rdmafs::text {

enum class Format { aligned, json };

// One field: absent, a number or text. It converts from whatever a record holds.
class Cell {
public:
    using Value = std::variant<std::monostate, std::uint64_t, double, std::string_view, std::string>;

    // NOLINTBEGIN(google-explicit-constructor)
    Cell() = default;
    Cell(double number) : value_(number) {}
    Cell(std::string_view text) : value_(text) {}
    Cell(const char* text) : value_(std::string_view(text)) {}
    Cell(const std::string& text) : value_(std::string_view(text)) {}
    Cell(std::string&& text) : value_(std::move(text)) {}

    template <std::unsigned_integral Number>
    Cell(Number number) : value_(std::uint64_t{number}) {}

    template <class Enum, std::enable_if_t<std::is_enum_v<Enum>, bool> = true>
    Cell(Enum value) : value_(std::uint64_t{raw(value)}) {
        if constexpr (Named<Enum>) {
            if (const std::string_view name = name_of(value); !name.empty()) {
                value_ = name;
            }
        }
    }

    template <class T>
    Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}

    template <class T>
    Cell(std::optional<T>&& value) : Cell(value ? Cell(std::move(*value)) : Cell()) {}
    // NOLINTEND(google-explicit-constructor)

    [[nodiscard]] const Value& value() const { return value_; }

private:
    Value value_;
};

// A table is declared once, as columns; both formats come from that.
template <class Row>
struct Column {
    std::string_view header;
    Cell (*cell)(const Row&);
};

template <class Row>
using Columns = std::vector<Column<Row>>;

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

class TableWriter {
public:
    TableWriter(Format format, const std::vector<std::string_view>& headers);

    void add(const Cell& cell);
    std::string finish();

private:
    Format format_;
    Grid grid_;
    std::vector<std::string> json_keys_;
    std::string json_;
    std::size_t column_ = 0;
};

template <class Row>
class Table {
public:
    Table(Format format, const Columns<Row>& columns)
        : columns_(columns), writer_(format, headers_of(columns)) {}

    void add(const Row& row) {
        for (const Column<Row>& column : columns_) {
            writer_.add(column.cell(row));
        }
    }

    std::string finish() { return writer_.finish(); }

private:
    static std::vector<std::string_view> headers_of(const Columns<Row>& columns) {
        std::vector<std::string_view> headers;
        headers.reserve(columns.size());
        for (const Column<Row>& column : columns) {
            headers.push_back(column.header);
        }
        return headers;
    }

    const Columns<Row>& columns_;
    TableWriter writer_;
};

template <class Row, class Rows>
std::string render(Format format, const Columns<Row>& columns, const Rows& rows) {
    Table<Row> table(format, columns);
    for (const Row& row : rows) {
        table.add(row);
    }
    return table.finish();
}

void append_number(std::string& out, std::uint64_t number);

// Without an exponent, and to three decimals at most.
std::string decimal(double number);

}  // namespace rdmafs::text
