#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formatters/rows/events.hpp"

namespace rdmafs {

enum class Severity : std::uint8_t { notice, error };

// The bounded histories behind daemon/log and events. Copies, also in forked children, share them.
class History {
public:
    using Sink = std::function<void(Severity, const std::string& message)>;

    static constexpr std::size_t max_log_lines = 1000;
    static constexpr std::size_t max_events = 4096;

    explicit History(Sink sink = {});

    // A message that repeats the last one is folded into it.
    void log(Severity severity, std::string_view message);
    [[nodiscard]] std::string log_text() const;

    void record(const Event& event);
    [[nodiscard]] std::vector<Event> events() const;
    [[nodiscard]] std::uint64_t events_recorded() const;

    void count_restart();
    [[nodiscard]] std::uint64_t restarts() const;

    // Where messages go besides daemon/log. It may block, so the engine moves it to a worker.
    Sink sink;

private:
    struct Memory;
    std::shared_ptr<Memory> memory_;
};

}  // namespace rdmafs
