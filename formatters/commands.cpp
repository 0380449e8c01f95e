#include "formatters/commands.hpp"

#include <fmt/format.h>

#include <vector>

#include "formatters/parse.hpp"
#include "netlink/error.hpp"

namespace rdmafs::text {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void reject(std::string_view written, std::string_view expected) {
    constexpr std::size_t shown = 60;
    throw Error(EINVAL, fmt::format("\"{}\" is not understood; write {}", trimmed(written).substr(0, shown),
                                    expected));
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
    const auto number = parse_number(word);
    return number && *number <= limit ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

}  // namespace

AutoMask parse_counter_mode(std::string_view written) {
    const Words words = words_of(written);
    for (const Words& off : {Words{"none"}, Words{"off"}, Words{"manual"}, Words{"auto", "off"}}) {
        if (words == off) {
            return AutoMask::off;
        }
    }
    const std::vector<std::pair<Words, AutoMask>> groupings{
        {{"auto"}, AutoMask::type},
        {{"auto", "type"}, AutoMask::type},
        {{"auto", "pid"}, AutoMask::pid},
        {{"auto", "type", ",", "pid"}, AutoMask::type_and_pid},
        {{"auto", "pid", ",", "type"}, AutoMask::type_and_pid},
    };
    for (auto [spelling, mask] : groupings) {
        const bool bare = words == spelling;
        spelling.emplace_back("on");  // as rdma has it
        if (bare || words == spelling) {
            return mask;
        }
    }
    reject(written, "auto, auto pid, auto type,pid or none");
}

BindingCommand parse_binding(std::string_view written) {
    constexpr std::uint32_t max_qpn = 0xffffff;
    constexpr std::string_view expected = "bind QPN, bind QPN COUNTER or unbind QPN, with a QPN below 2^24";
    Words words = words_of(written);
    // rdma's spelling: "bind lqpn 7 cntn 2".
    if (words.size() == 3 && words[1] == "lqpn") {
        words = {words[0], words[2]};
    } else if (words.size() == 5 && words[1] == "lqpn" && words[3] == "cntn") {
        words = {words[0], words[2], words[4]};
    }
    const auto qpn = words.size() >= 2 ? number_up_to(words[1], max_qpn) : std::nullopt;
    if (qpn && words.size() == 2 && (words[0] == "bind" || words[0] == "unbind")) {
        return {words[0] == "bind" ? BindingCommand::Verb::bind : BindingCommand::Verb::unbind, Qpn{*qpn}};
    }
    const auto counter = words.size() == 3 ? number_up_to(words[2], ~0U) : std::nullopt;
    if (qpn && counter && words[0] == "bind") {
        return {BindingCommand::Verb::bind, Qpn{*qpn}, CounterId{*counter}};
    }
    reject(written, expected);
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
