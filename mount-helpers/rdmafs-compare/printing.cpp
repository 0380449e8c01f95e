#include "mount-helpers/rdmafs-compare/printing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "formatters/parse.hpp"

namespace rdmafs::compare {
namespace {

using text::Cell;

std::string amount(double number) {
    constexpr double whole_from = 100;
    return number >= whole_from ? fmt::format("{:.0f}", number)
                                : fmt::format("{:.3g}", std::round(number * 1e3) / 1e3);
}

Cell where(const Oddity& oddity, Word Place::*part, const Words& words) {
    std::set<std::string> names;
    for (const Place& place : oddity.places) {
        if (words[place.*part] != unknown_field) {
            names.insert(unescaped(words[place.*part]));
        }
    }
    if (oddity.is_everywhere && !names.empty()) {
        return "*";
    }
    if (part == &Place::port && names.size() == 1) {
        return text::parse_number(*names.begin());
    }
    return text::comma_list(names, std::identity());
}

std::string has_of(const Oddity& oddity) {
    if (!oddity.range) {
        return unescaped(oddity.has);
    }
    const std::string least = amount(oddity.range->least);
    const std::string most = amount(oddity.range->most);
    return least == most ? least : least + ".." + most;
}

std::string others_of(const Oddity& oddity) {
    return oddity.range ? (oddity.is_low      ? ">="
                           : oddity.bound > 0 ? "<="
                                              : "") +
                              amount(oddity.bound)
                        : fmt::format("{}({})", unescaped(oddity.usual), oddity.usual_count);
}

Cell lead_of(const Oddity& oddity) {
    switch (oddity.lead) {
        case Lead::yes: return "yes";
        case Lead::maybe: return "maybe";
        case Lead::no: return "no";
        default: return {};
    }
}

// By length and then by digits, which is by value unless the padding differs.
using Numbers = std::set<std::pair<std::size_t, std::string>>;

std::string ranges_of(const Numbers& numbers) {
    std::string list;
    for (auto first = numbers.begin(); first != numbers.end();) {
        auto last = first;
        for (auto next = std::next(last);
             next != numbers.end() &&
             next->second == fmt::format("{:0{}}", std::stoull(last->second) + 1, first->first);
             ++next) {
            last = next;
        }
        list += (list.empty() ? "" : ",") + first->second + (last == first ? "" : '-' + last->second);
        first = std::next(last);
    }
    return numbers.size() > 1 ? '[' + list + ']' : list;
}

}  // namespace

std::string folded(const std::vector<std::string>& names) {
    constexpr std::string_view digits = "0123456789";
    constexpr std::size_t most_digits = 18;
    std::map<std::pair<std::string, std::string>, Numbers> patterns;
    std::set<std::string> plain;
    for (const std::string& name : names) {
        const std::size_t last = name.find_last_of(digits);
        const std::size_t start = last == std::string::npos ? 0 : name.find_last_not_of(digits, last) + 1;
        if (const std::size_t length = last + 1 - start; length == 0 || length > most_digits) {
            plain.insert(name);
        } else {
            patterns[{name.substr(0, start), name.substr(last + 1)}].emplace(length,
                                                                             name.substr(start, length));
        }
    }
    for (const auto& [pattern, numbers] : patterns) {
        plain.insert(pattern.first + ranges_of(numbers) + pattern.second);
    }
    return fmt::format("{}", fmt::join(plain, ","));
}

std::string oddity_table(text::Format format, const std::vector<Oddity>& oddities, bool is_timed,
                         const Words& words) {
    std::vector<std::string_view> headers{"NODE", "PCI", "DEV", "PORT", "WHAT", "HAS", "OTHERS"};
    if (is_timed) {
        headers.insert(headers.end(), {"SINCE", "FIRST"});
    }
    text::TableWriter table(format, headers);
    for (const Oddity& oddity : oddities) {
        table.add(folded(list_of(oddity.nodes, &Node::name)));
        for (const auto part : {&Place::pci, &Place::device, &Place::port}) {
            table.add(where(oddity, part, words));
        }
        table.add(unescaped(oddity.what));
        table.add(has_of(oddity));
        table.add(others_of(oddity));
        if (is_timed) {
            table.add(oddity.onset ? Cell(oddity.onset->by) : Cell());
            table.add(lead_of(oddity));
        }
    }
    return table.finish();
}

}  // namespace rdmafs::compare
