#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "netlink/posix/error.hpp"
#include "tests/unit/catch.hpp"

namespace rdmafs::test {

using Strings = std::vector<std::string>;

// SplitMix64: the same numbers from a seed with every standard library.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint32_t below(std::size_t limit) {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
        bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
        return static_cast<std::uint32_t>((bits ^ (bits >> 31U)) % limit);
    }

    std::string bytes(std::size_t count) {
        std::string out;
        while (out.size() < count) {
            out += static_cast<char>(below(256));
        }
        return out;
    }

private:
    std::uint64_t state_;
};

// What the action throws; an Error with code 0 if it returns.
template <class Action>
Error error_of(const Action& action) {
    try {
        action();
        return {0, "no error"};
    } catch (const Error& error) {
        return error;
    }
}

template <class Action>
int errno_of(const Action& action) {
    return error_of(action).code();
}

inline bool contains(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

// A text's lines, with each run of spaces as one.
inline Strings lines_of(const std::string& text) {
    Strings lines(1);
    for (const char c : text) {
        if (c == '\n') {
            lines.emplace_back();
        } else if (c != ' ' || !lines.back().ends_with(' ')) {
            lines.back() += c;
        }
    }
    lines.pop_back();
    return lines;
}

// The same without a table's header.
inline Strings rows_of(const std::string& table) {
    Strings lines = lines_of(table);
    lines.erase(lines.begin(), lines.begin() + (lines.empty() ? 0 : 1));
    return lines;
}

}  // namespace rdmafs::test
