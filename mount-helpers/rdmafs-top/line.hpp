#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rdmafs::top {

enum class Style : std::uint8_t { plain, heading, good, warning, critical, bars };

// The heights of a sparkline's bars, from an idle link to a full one.
inline constexpr std::string_view bar_heights = "_.,:-=+*#";

// It holds only printable ASCII, so a byte is a column and no name can act on the terminal.
class Phrase {
public:
    // NOLINTNEXTLINE(google-explicit-constructor)
    Phrase(std::string_view text, Style style = Style::plain) : style_(style) {
        for (const char letter : text) {
            if (const auto byte = static_cast<unsigned char>(letter); byte < ' ' || byte > '~') {
                text_ += {'\\', digit(byte >> 6U), digit(byte >> 3U), digit(byte)};
            } else {
                text_ += letter;
            }
        }
    }

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] Style style() const { return style_; }

private:
    static char digit(unsigned bits) { return static_cast<char>('0' + (bits & 7U)); }

    std::string text_;
    Style style_;
};

struct Line {
    std::vector<Phrase> phrases;
    bool is_chosen = false;
};

using Lines = std::vector<Line>;
using Cells = std::vector<Phrase>;

Line line_of(std::string_view text, Style style = Style::plain);
void append(Lines& lines, std::span<const Line> more);
Lines wrapped(std::string_view text, std::size_t width, Style style);

// The first row is the heading. `sides` has a < or a > for each column.
Lines grid(const std::vector<Cells>& rows, std::string_view sides);
Cells headers(std::string_view names);

}  // namespace rdmafs::top
