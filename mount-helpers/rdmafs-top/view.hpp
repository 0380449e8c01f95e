#pragma once

#include <map>

#include "mount-helpers/sources/text_table.hpp"

// What there is to show of a node at one time. Names keep the tables' escapes.
namespace rdmafs::top {

using Figure = std::optional<double>;

// The tables as they were read together. One that could not be read is empty.
struct Tables {
    WallTime time;  // of the counters
    TextTable health;
    TextTable links;
    TextTable traffic;
    TextTable counters;
    TextTable errors;
    TextTable jobs;
    TextTable events;
    TextTable cables;
};

struct MovingCounter {
    std::string name;
    std::string value;
    double rise = 0;
    double per_second = 0;
};

// Its rates are for each second.
struct PortView {
    std::string device;
    std::string port;
    std::string state;
    Figure gigabits;  // that the link can carry
    Figure received_bytes;
    Figure sent_bytes;
    Figure received_packets;
    Figure sent_packets;
    Figure waits;
    Figure errors;
    std::optional<std::vector<MovingCounter>> moving;
    std::vector<Figure> trail;  // the bytes of the busier direction, the oldest first

    [[nodiscard]] std::string name() const { return name_of(device, port); }
    static std::string name_of(std::string_view device, std::string_view port) {
        return std::string(device) + (port == unknown_field ? "" : '/' + std::string(port));
    }
};

struct View {
    enum class Tense : std::uint8_t { live, saved, moment, span };

    Tense tense{};
    WallTime from;  // of a span
    std::string reason;
    std::string trouble;  // in reading the source
    Tables tables;
    std::vector<PortView> ports;
};

// Waits, errors and moving counters are known only with the tables of an earlier time. In the tables of a
// span, the rises of errors are given already.
std::vector<PortView> ports_of(const Tables& now, const Tables* before, bool is_span);

inline Figure busier_of(Figure received, Figure sent) {
    return received && sent ? std::max(received, sent) : std::nullopt;
}

}  // namespace rdmafs::top
