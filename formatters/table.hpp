#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "formatters/grid.hpp"
#include "formatters/names.hpp"
#include "formatters/numbers.hpp"

namespace rdmafs::text {

// `roles` has no rows, but a line for each column with its header and the number of its role.
enum class Format { aligned, json, roles };

enum class ColumnRole : std::uint8_t {
    key,      // says which row it is
    setting,  // should be the same on like nodes
    unique,   // differs from host to host, or from moment to moment
    counter,
    owner,  // tells who uses the host
};

// By header. Of a header that tables use in several roles, `owner` is kept.
using ColumnRoles = std::map<std::string, ColumnRole, std::less<>>;
ColumnRoles parse_roles(std::string_view headings);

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
    Cell(std::chrono::system_clock::time_point time) : value_(utc_time(time)) {}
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
    Column(std::string_view header, ColumnRole role, Cell (*cell)(const Row&))
        : header(header), role(role), cell(cell) {}

    std::string_view header;
    ColumnRole role;
    Cell (*cell)(const Row&);
};

template <class Row>
using Columns = std::vector<Column<Row>>;

// The cells that most columns are.
template <auto... Members>
constexpr auto member = [](const auto& row) -> Cell { return (row.*....*Members); };
constexpr auto device_name = [](const auto& row) -> Cell { return row.device->name; };

template <class Items, class Show>
Cell comma_list(const Items& items, const Show& show) {
    std::string list;
    for (const auto& item : items) {
        list += list.empty() ? "" : ",";
        list += show(item);
    }
    return items.empty() ? Cell() : Cell(std::move(list));
}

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
class TableBuilder {
public:
    TableBuilder(Format format, const Columns<Row>& columns)
        : format_(format), columns_(columns), writer_(format, list_of(columns, &Column<Row>::header)) {}

    void add(const Row& row) {
        for (const Column<Row>& column : columns_) {
            writer_.add(column.cell(row));
        }
    }

    std::string finish() {
        if (format_ != Format::roles) {
            return writer_.finish();
        }
        std::string headings;
        for (const Column<Row>& column : columns_) {
            headings += std::string(column.header) + ' ' + std::to_string(raw(column.role)) + '\n';
        }
        return headings;
    }

private:
    Format format_;
    const Columns<Row>& columns_;
    TableWriter writer_;
};

template <class Row, class Rows>
std::string render(Format format, const Columns<Row>& columns, const Rows& rows) {
    TableBuilder<Row> table(format, columns);
    for (const Row& row : rows) {
        table.add(row);
    }
    return table.finish();
}

}  // namespace rdmafs::text
