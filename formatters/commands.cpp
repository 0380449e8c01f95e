#include "formatters/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "formatters/escape.hpp"
#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::text {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void reject(std::string_view written, std::string_view expected) {
    constexpr std::size_t shown = 60;
    throw Error(EINVAL, fmt::format("\"{}\" is not understood; write {}",
                                    printable(trimmed(written).substr(0, shown)), expected));
}

// Lower-case words; a comma is a word of its own. A newline inside stays in its word, and spoils it.
Words words_of(std::string_view written) {
    Words words{""};
    for (const char c : lower_case(trimmed(written))) {
        if (c == ',') {
            words.insert(words.end(), {",", ""});
        } else if (c == ' ' || c == '\t') {
            words.emplace_back();
        } else {
            words.back() += c;
        }
    }
    std::erase(words, "");
    return words;
}

std::optional<std::uint32_t> number_up_to(std::string_view word, std::uint32_t limit) {
    const auto number = word == trimmed(word) ? parse_number(word) : std::nullopt;
    return number && *number <= limit ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

}  // namespace

AutoMask parse_counter_mode(std::string_view written) {
    // Those that end in "on" are rdma's.
    constexpr std::array<std::pair<std::string_view, AutoMask>, 4> spellings{{
        {"none|off|manual|auto off", AutoMask::off},
        {"auto|auto on|auto type|auto type on", AutoMask::type},
        {"auto pid|auto pid on", AutoMask::pid},
        {"auto type , pid|auto type , pid on|auto pid , type|auto pid , type on", AutoMask::type_and_pid},
    }};
    const std::string said = fmt::format("{}", fmt::join(words_of(written), " "));
    for (const auto& [forms, mask] : spellings) {
        if (std::ranges::count(split(forms, '|'), said) > 0) {
            return mask;
        }
    }
    reject(written, "auto, auto pid, auto type,pid or none");
}

BindingCommand parse_binding(std::string_view written) {
    using Verb = BindingCommand::Verb;
    // Q and C stand for the numbers. The longer forms are rdma's.
    constexpr std::array<std::pair<std::string_view, Verb>, 7> forms{{
        {"bind Q", Verb::bind},
        {"bind Q C", Verb::bind},
        {"bind lqpn Q", Verb::bind},
        {"bind lqpn Q cntn C", Verb::bind},
        {"unbind Q", Verb::unbind},
        {"unbind lqpn Q", Verb::unbind},
        {"unbind cntn C lqpn Q", Verb::unbind},
    }};
    constexpr std::uint32_t max_qpn = 0xffffff;
    const Words words = words_of(written);
    for (const auto& [form, verb] : forms) {
        BindingCommand command{verb};
        const auto fits = [&command](const std::string& word, std::string_view expected) {
            const auto number = number_up_to(word, expected == "Q" ? max_qpn : ~0U);
            if (number && expected == "Q") {
                command.qp = Qpn{*number};
            } else if (number && expected == "C") {
                command.counter = CounterId{*number};
            } else {
                return word == expected;
            }
            return true;
        };
        const auto pattern = split(form, ' ');
        if (std::equal(words.begin(), words.end(), pattern.begin(), pattern.end(), fits)) {
            return command;
        }
    }
    reject(written, "bind QPN, bind QPN COUNTER or unbind QPN, with a QPN below 2^24");
}

Switch parse_switch(std::string_view written) {
    const std::string word = lower_case(trimmed(written));
    if (word == "1" || word == "on") {
        return Switch::on;
    }
    if (word == "0" || word == "off") {
        return Switch::off;
    }
    reject(written, "1 or 0");
}

}  // namespace rdmafs::text
