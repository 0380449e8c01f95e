#include "mount-helpers/rdmafs-top/line.hpp"

#include <algorithm>

#include "formatters/parse.hpp"

namespace rdmafs::top {

Line line_of(std::string_view text, Style style) {
    return {{Phrase(text, style)}};
}

void append(Lines& lines, std::span<const Line> more) {
    lines.insert(lines.end(), more.begin(), more.end());
}

Lines grid(const std::vector<Cells>& rows, std::string_view sides) {
    std::vector<std::size_t> widths(sides.size());
    for (const Cells& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].text().size());
        }
    }
    Lines lines;
    for (const Cells& row : rows) {
        Line& line = lines.emplace_back();
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::size_t room = widths[column] - row[column].text().size();
            const std::size_t before = sides[column] == '>' ? room : 0;
            line.phrases.emplace_back(std::string(before, ' '));
            line.phrases.emplace_back(row[column].text(),
                                      lines.size() == 1 ? Style::heading : row[column].style());
            line.phrases.emplace_back(std::string(room - before + 1, ' '));
        }
    }
    return lines;
}

Cells headers(std::string_view names) {
    const std::vector<std::string_view> each = text::split(names, ' ');
    return {each.begin(), each.end()};
}

Lines wrapped(std::string_view text, std::size_t width, Style style) {
    Lines lines;
    const Phrase whole(text);
    for (std::string_view rest = whole.text(); !rest.empty();) {
        const std::size_t space = rest.size() <= width ? rest.size() : rest.rfind(' ', width);
        const std::size_t end = std::max<std::size_t>(std::min(space, width), 1);
        lines.push_back(line_of(rest.substr(0, end), style));
        rest = text::trimmed(rest.substr(end));
    }
    return lines;
}

}  // namespace rdmafs::top
