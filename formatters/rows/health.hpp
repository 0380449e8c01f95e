#pragma once

#include <array>
#include <chrono>

#include "netlink/types.hpp"

namespace rdmafs {

// The worst first.
enum class Severity : std::uint8_t { critical, warning, note };

constexpr std::string_view name_of(Severity severity) {
    return std::array{"critical", "warning", "note"}.at(raw(severity));
}

// The numbers are those of the metric.
enum class Status : std::uint8_t { ok, warning, critical, unknown };

constexpr std::string_view name_of(Status status) {
    return std::array{"ok", "warning", "critical", "unknown"}.at(raw(status));
}

constexpr bool is_worse(Status one, Status other) {
    constexpr std::array ranks{0, 2, 3, 1};
    return ranks.at(raw(one)) > ranks.at(raw(other));
}

struct Finding {
    Severity severity = Severity::note;
    std::optional<std::string> device;
    std::optional<PortNumber> port;
    std::string check;
    std::string found;
    std::string expected;
    bool is_counter = false;  // the check is a counter's name
    std::chrono::system_clock::time_point since;
    std::optional<std::string> pci_address;
    std::optional<std::string> cable_serial;  // if a cable is to blame
    bool is_excused = false;                  // it would be worse than a note

    [[nodiscard]] bool is_note_by_itself() const { return severity == Severity::note && !is_excused; }
};

struct Verdict {
    Status status = Status::unknown;
    std::vector<Finding> findings;
    std::chrono::system_clock::time_point time;
};

}  // namespace rdmafs
