#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "formatters/causes.hpp"
#include "formatters/checks.hpp"
#include "formatters/escape.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {
namespace {

// Local time, as schedulers and logs print it. The day is named once the hour alone would be ambiguous.
std::string time_in_words(WallTime time, WallTime now) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
    std::tm local{};
    localtime_r(&seconds, &local);
    std::array<char, 32> text{};
    const char* format = now - time < std::chrono::hours(23) ? "%H:%M" : "%Y-%m-%d %H:%M";
    return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

// ASCII without quotes, so that the line can be cut anywhere and pasted into a command.
std::string plain(std::string_view outside, std::size_t longest) {
    std::string text;
    for (const char each : field(outside)) {
        const auto byte = static_cast<unsigned char>(each);
        text += byte > '~' || each == '"' || each == '\'' ? fmt::format("\\{:03o}", byte) : std::string{each};
    }
    if (text.size() <= longest) {
        return text;
    }
    // Half an address or serial number would send someone to the wrong part.
    const std::size_t last_cause = text.rfind(between_causes, longest - 3 - between_causes.size());
    return text.substr(0,
                       last_cause != std::string::npos ? last_cause + between_causes.size() : longest - 3) +
           "...";
}

std::string place_of(const Finding& finding) {
    constexpr std::size_t longest_name = 40;
    std::string place = finding.device ? plain(*finding.device, longest_name) : "this node";
    if (finding.port) {
        place += fmt::format(" port {}", raw(*finding.port));
    }
    if (finding.pci_address && finding.pci_address != finding.device) {
        place += " (" + *finding.pci_address + ')';
    }
    return place;
}

}  // namespace

std::string reason(const Verdict& verdict) {
    constexpr std::size_t longest = 200;
    constexpr std::size_t longest_value = 48;
    const auto counts = [](const Finding& finding) { return finding.severity != Severity::note; };
    const auto others = std::ranges::count_if(verdict.findings, counts) - 1;
    if (others < 0) {
        return verdict.status == Status::ok ? "ok\n"
                                            : "unknown: no port has been seen up; look at the links file\n";
    }
    // A finding of the whole node usually follows from one that says where.
    const Finding& worst = *std::ranges::min_element(
        verdict.findings, {}, [](const Finding& each) { return std::pair(each.severity, !each.device); });
    const Check& check = check_named(worst.check);
    std::string line = fmt::format("{}: {} ", name_of(worst.severity), place_of(worst));
    line += fmt::format(fmt::runtime(check.problem), fmt::arg("check", plain(worst.check, longest_value)),
                        fmt::arg("found", plain(worst.found, longest_value)),
                        fmt::arg("expected", plain(worst.expected, longest_value)),
                        fmt::arg("since", time_in_words(worst.since, verdict.time)));
    std::string ending = fmt::format("; {}", check.advice);
    if (worst.cable_serial) {
        ending += fmt::format(" (serial {})", plain(*worst.cable_serial, longest_value));
    }
    if (others > 0) {
        ending += fmt::format("; {} more finding{}", others, others > 1 ? "s" : "");
    }
    if (line.size() + ending.size() > longest) {
        line.replace(longest - ending.size() - 3, std::string::npos, "...");
    }
    return line + ending + '\n';
}

}  // namespace rdmafs::text
