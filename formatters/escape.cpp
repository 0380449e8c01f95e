#include "formatters/escape.hpp"

#include <algorithm>
#include <optional>

namespace rdmafs::text {
namespace {

struct Character {
    std::string_view bytes;
    std::optional<char32_t> code;  // nothing for a byte that is not UTF-8
};

Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return {text.substr(0, 1), lead};
    }
    const Character invalid{text.substr(0, 1), std::nullopt};
    const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length) {
        return invalid;
    }
    char32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(byte) & 0xc0U) != 0x80) {
            return invalid;
        }
        code = code << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return overlong || surrogate || code > 0x10ffff ? invalid : Character{text.substr(0, length), code};
}

bool is_control(char32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f);
}

// Python's split() and others know Unicode's spaces too.
bool is_space(char32_t code) {
    return code == ' ' || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
           code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

// By hand, since a table can have millions of these.
void append_digits(std::string& out, char byte, unsigned count, unsigned bits_each) {
    constexpr std::string_view digits = "0123456789abcdef";
    while (count-- > 0) {
        out += digits[unsigned{static_cast<unsigned char>(byte)} >> (count * bits_each) &
                      ((1U << bits_each) - 1)];
    }
}

void append_octal(std::string& out, std::string_view bytes) {
    for (const char byte : bytes) {
        append_digits(out += '\\', byte, 3, 3);
    }
}

// `must_escape` sees each character and the text after it.
template <class Predicate>
void append_escaped(std::string& out, std::string_view text, const Predicate& must_escape) {
    while (!text.empty()) {
        const Character character = first_character(text);
        text.remove_prefix(character.bytes.size());
        if (must_escape(character.code, text)) {
            append_octal(out, character.bytes);
        } else {
            out += character.bytes;
        }
    }
}

bool is_plain(std::string_view name) {
    return std::ranges::all_of(name, [](char c) { return c > ' ' && c < 0x7f && c != '\\' && c != '"'; });
}

bool starts_with_octal_byte(std::string_view text) {
    return text.size() >= 3 && text.substr(0, 3).find_first_not_of("01234567") == std::string_view::npos;
}

template <class AppendControl>
void append_quoted(std::string& out, std::string_view name, const AppendControl& append_control) {
    out += '"';
    if (is_plain(name)) {
        out += name;
    } else {
        std::string unicode;
        append_escaped(unicode, name, [](std::optional<char32_t> code, std::string_view rest) {
            return !code || (code == U'\\' && starts_with_octal_byte(rest));
        });
        for (const char c : unicode) {
            if (static_cast<unsigned char>(c) < 0x20) {
                append_control(c);
                continue;
            }
            if (c == '"' || c == '\\') {
                out += '\\';
            }
            out += c;
        }
    }
    out += '"';
}

}  // namespace

void append_field(std::string& out, std::string_view name) {
    if (name.empty()) {
        out += "\\000";  // no name holds a NUL
    } else if (name == "-") {
        append_octal(out, name);
    } else if (is_plain(name)) {
        out += name;
    } else {
        append_escaped(out, name, [](std::optional<char32_t> code, std::string_view) {
            return !code || is_control(*code) || is_space(*code) || code == U'\\';
        });
    }
}

std::string field(std::string_view name) {
    std::string out;
    append_field(out, name);
    return out;
}

std::string file_name(std::string_view name) {
    const bool reserved = name == "." || name == "..";
    if (!name.empty() && !reserved && is_plain(name) && name.find('/') == std::string_view::npos) {
        return std::string(name);
    }
    std::string out = name.empty() ? "\\000" : "";
    append_escaped(out, name, [reserved](std::optional<char32_t> code, std::string_view) {
        return reserved || (code && (is_control(*code) || code == U'/' || code == U'\\'));
    });
    return out;
}

std::string printable(std::string_view message) {
    std::string out;
    append_escaped(out, message,
                   [](std::optional<char32_t> code, std::string_view) { return !code || is_control(*code); });
    return out;
}

void append_json_string(std::string& out, std::string_view name) {
    append_quoted(out, name, [&](char c) { append_digits(out += "\\u", c, 4, 4); });
}

// Prometheus has an escape for no control character but the newline.
void append_label_value(std::string& out, std::string_view name) {
    append_quoted(out, name, [&](char c) {
        if (c == '\n') {
            out += "\\n";
        } else {
            append_octal(out += '\\', {&c, 1});
        }
    });
}

}  // namespace rdmafs::text
