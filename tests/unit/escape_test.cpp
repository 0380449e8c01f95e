#include "formatters/escape.hpp"

#include <iconv.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

// Names made of pieces that look like escapes, break fields, or are almost UTF-8.
Strings awkward_names() {
    const Strings pieces{"\\",
                         "\\",
                         "0",
                         "3",
                         "7",
                         "134",
                         "377",
                         "n",
                         "u",
                         "a",
                         "-",
                         ".",
                         "/",
                         " ",
                         "\t",
                         "\n",
                         "\"",
                         "\x01",
                         "\x7f",
                         "\xff",
                         "\xc3",
                         "\xa9",
                         "\xc2\x85",
                         "\xc2\xa0",
                         "\xe2\x80\xa8",
                         "\xc0\xaf",
                         "\xed\xa0\x80",
                         "\xe0\x80\x80",
                         "\xf0\x9f",
                         "\xf4\x90\x80\x80"};
    Random random(1);
    Strings names{"-", ".", "..", "\xf0\x9f\x98\x80"};
    while (names.size() < 2000) {
        std::string& name = names.emplace_back();
        for (std::uint32_t left = 1 + random.below(6); left > 0; --left) {
            name += random.below(8) == 0 ? std::string(1, static_cast<char>(1 + random.below(255)))
                                         : pieces[random.below(pieces.size())];
        }
    }
    return names;
}

// By libc's decoder. Nothing unless it is UTF-8.
std::optional<std::wstring> code_points(std::string bytes) {
    static const std::unique_ptr<void, int (*)(iconv_t)> decoder(iconv_open("WCHAR_T", "UTF-8"), iconv_close);
    std::wstring wide(bytes.size(), L'\0');
    char* in = bytes.data();
    auto* out = reinterpret_cast<char*>(wide.data());
    std::size_t in_left = bytes.size();
    std::size_t out_left = wide.size() * sizeof(wchar_t);
    iconv(decoder.get(), &in, &in_left, &out, &out_left);
    wide.resize(wide.size() - out_left / sizeof(wchar_t));
    const bool in_range = std::all_of(wide.begin(), wide.end(), [](wchar_t c) { return c <= 0x10ffff; });
    return in_left == 0 && in_range ? std::optional(wide) : std::nullopt;
}

bool has_control(const std::wstring& text) {
    return std::any_of(text.begin(), text.end(),
                       [](wchar_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0); });
}

// As a reader of /proc/mounts would. What can be undone cannot make two names one.
std::string without_octal(const std::string& text) {
    std::string name;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string digits = text.substr(at + 1, 3);
        if (text[at] == '\\' && digits.size() == 3 &&
            digits.find_first_not_of("01234567") == std::string::npos) {
            name += static_cast<char>(std::stoi(digits, nullptr, 8));
            at += 3;
        } else {
            name += text[at];
        }
    }
    return name;
}

enum class Syntax { json, prometheus };

// The value of a string literal; nothing if a strict parser would refuse it.
std::optional<std::string> unquoted(const std::string& literal, Syntax syntax) {
    if (!literal.starts_with('"') || !code_points(literal)) {
        return std::nullopt;
    }
    std::string value;
    std::size_t at = 1;
    for (; at < literal.size() && literal[at] != '"' && static_cast<unsigned char>(literal[at]) >= 0x20;
         ++at) {
        if (literal[at] != '\\') {
            value += literal[at];
        } else if (const char escape = literal[++at]; escape == '"' || escape == '\\' || escape == 'n') {
            value += escape == 'n' ? '\n' : escape;
        } else if (syntax == Syntax::json && literal.compare(at, 3, "u00") == 0) {
            value += static_cast<char>(std::stoi(literal.substr(at + 3, 2), nullptr, 16));
            at += 4;
        } else {
            return std::nullopt;
        }
    }
    return literal.substr(at) == "\"" ? std::optional(value) : std::nullopt;
}

std::string quoted(const std::string& name, Syntax syntax) {
    std::string out;
    (syntax == Syntax::json ? text::append_json_string : text::append_label_value)(out, name);
    return out;
}

TEST_CASE("any name is one field of a table", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        const std::string field = text::field(name);
        CAPTURE(name, field);
        const auto characters = code_points(field);
        REQUIRE(characters.has_value());
        REQUIRE_FALSE(has_control(*characters));
        REQUIRE(characters->find_first_of(L" \u00a0\u2028") == std::wstring::npos);
        REQUIRE(field != "-");
        REQUIRE(without_octal(field) == name);
    }
}

TEST_CASE("any name is one component of a path", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        const std::string file = text::file_name(name);
        CAPTURE(name, file);
        REQUIRE(file.find_first_of("/\n\t\x01\x7f") == std::string::npos);
        REQUIRE((file != "." && file != ".."));
        REQUIRE(without_octal(file) == name);
    }
}

TEST_CASE("any name is a valid JSON string and Prometheus label", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        for (const Syntax syntax : {Syntax::json, Syntax::prometheus}) {
            const std::string literal = quoted(name, syntax);
            CAPTURE(name, literal);
            const auto value = unquoted(literal, syntax);
            REQUIRE(value.has_value());
            REQUIRE(without_octal(*value) == name);
            if (syntax == Syntax::json && code_points(name) && !contains(name, "\\")) {
                REQUIRE(*value == name);
            }
        }
    }
}

TEST_CASE("any message is one harmless line of the log", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        CAPTURE(name);
        REQUIRE_FALSE(has_control(code_points(text::printable(name)).value_or(L"\n")));
    }
}

TEST_CASE("only what must be escaped is", "[escaping]") {
    CHECK(text::field("SwLinkUp,32") == "SwLinkUp,32");
    CHECK(text::field("a b/caf\xc3\xa9") == "a\\040b/caf\xc3\xa9");
    CHECK(text::field("") == "\\000");
    CHECK(text::file_name("a b/c") == "a b\\057c");
    CHECK(text::file_name("...") == "...");
    CHECK(quoted("a\\b\xff", Syntax::json) == R"("a\\b\\377")");
    CHECK(text::printable("a \"b\"\x1b[0m") == "a \"b\"\\033[0m");
}

}  // namespace
}  // namespace rdmafs::test
