#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fs/history/event_log.hpp"
#include "fs/history/findings.hpp"
#include "fs/history/job_ledger.hpp"
#include "fs/history/samples.hpp"

namespace rdmafs {

enum class LogLevel : std::uint8_t { notice, error };

// All that is remembered, in bounded memory. Copies, also in forked children, share them.
class History {
public:
    using Sink = std::function<void(LogLevel, const std::string& message)>;

    static constexpr std::size_t max_log_lines = 1000;
    static constexpr std::size_t max_events = 4096;

    explicit History(Sink sink = {});

    // A message that repeats the last one is folded into it.
    void log(LogLevel level, std::string_view message);
    [[nodiscard]] std::string log_text() const;

    // The first also tells the sink.
    void record(const Event& event);
    void remember(const Event& event);
    [[nodiscard]] std::vector<Event> events() const;
    [[nodiscard]] std::uint64_t events_recorded() const;

    void count_restart();
    [[nodiscard]] std::uint64_t restarts() const;

    // Where messages go besides daemon/log. It may block, so the engine moves it to a worker.
    Sink sink;

    EventLog event_log;
    Samples samples;
    Findings findings;
    JobLedger jobs;

private:
    struct Memory;
    std::shared_ptr<Memory> memory_;
};

}  // namespace rdmafs
