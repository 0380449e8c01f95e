#include "fs/reports/counter_rules.hpp"

#include <fmt/format.h>

#include <cmath>

namespace rdmafs::rules {
namespace {

using drivers::Symptom;
using Seconds = std::chrono::duration<double>;

struct Threshold {
    double per_second = 0;
    double always_allowed = 0;
    bool grows_with_rate = false;  // `per_second` is for each Gb/s
};

constexpr auto pma_thresholds = std::to_array<std::pair<std::string_view, Threshold>>({
    {"symbol_error", {.per_second = 1e9 * 1e-12, .always_allowed = 10, .grows_with_rate = true}},
    {"link_error_recovery", {5.0 / 60}},
    {"port_rcv_errors", {10}},
    {"port_xmit_discards", {100}},
    {"local_link_integrity_errors", {0}},
    {"excessive_buffer_overrun_errors", {0}},
});
constexpr double ack_timeouts_per_second = 1;
// A QP whose peer was killed times out this often before it gives up.
constexpr double timeouts_per_dead_qp = 8;
// Killing a job exhausts its peers' retries once. A bad link does so again and again.
constexpr std::size_t bursts_of_a_bad_link = 3;
// So that two reads close together do not make a high rate of one stray error.
constexpr Seconds shortest_span{60};
constexpr double assumed_gigabits = 400;

const Threshold* pma_threshold(std::string_view name) {
    const auto* found =
        std::ranges::find(pma_thresholds, name, [](const auto& entry) { return entry.first; });
    return found == pma_thresholds.end() ? nullptr : &found->second;
}

Seconds span_of(std::span<const Rise> rises) {
    return std::max<Seconds>(rises.back().to - rises.front().from, shortest_span);
}

Finding too_many(Severity severity, const CounterFacts& counter, std::span<const Rise> rises,
                 double allowed) {
    const double seconds = std::round(span_of(rises).count());
    return {.severity = severity,
            .check = counter.reading.name,
            .found = fmt::format("+{}/{:.0f}s", total_of(rises), seconds),
            .expected = fmt::format("<={:.0f}/{:.0f}s", std::floor(allowed), seconds),
            .is_counter = true};
}

// The run of rises that exceeds its allowance by most, if any does.
std::optional<Finding> judge_rate(const CounterFacts& counter, double per_second, double always_allowed,
                                  double excused = 0) {
    std::optional<Finding> worst;
    double worst_excess = 0;
    for (std::size_t first = 0; first < counter.rises.size(); ++first) {
        for (std::size_t count = 1; first + count <= counter.rises.size(); ++count) {
            const auto run = std::span(counter.rises).subspan(first, count);
            const double allowed = std::max(per_second * span_of(run).count(), always_allowed) + excused;
            if (const double excess = static_cast<double>(total_of(run)) - allowed; excess > worst_excess) {
                worst_excess = excess;
                worst = too_many(Severity::warning, counter, run, allowed);
            }
        }
    }
    return worst;
}

std::optional<Finding> judge_counter(const CounterFacts& counter, double gigabits, double dead_qps,
                                     bool link_has_errors) {
    if (counter.rises.empty()) {
        return std::nullopt;
    }
    if (counter.symptom == Symptom::retries_exhausted) {
        return too_many(counter.rises.size() < bursts_of_a_bad_link || !link_has_errors ? Severity::note
                                                                                        : Severity::warning,
                        counter, counter.rises, 0);
    }
    if (counter.symptom == Symptom::ack_timeout) {
        return judge_rate(counter, ack_timeouts_per_second, 0, dead_qps * timeouts_per_dead_qp);
    }
    const Threshold* limit = pma_threshold(counter.reading.name);
    return limit != nullptr ? judge_rate(counter, limit->per_second * (limit->grows_with_rate ? gigabits : 1),
                                         limit->always_allowed)
                            : std::nullopt;
}

void add_blind_spots(std::vector<Finding>& findings, std::span<const CounterFacts> counters) {
    std::string saturated;
    bool lacks_some = false;
    for (const CounterFacts& counter : counters) {
        if (counter.reading.saturated.value_or(false)) {
            saturated += (saturated.empty() ? "" : ",") + counter.reading.name;
        }
        lacks_some |= !counter.reading.exists;
    }
    if (!saturated.empty()) {
        findings.push_back({.check = "saturated", .found = saturated, .expected = "counting"});
    }
    if (lacks_some || counters.empty()) {
        findings.push_back(
            {.check = "no_counters", .found = lacks_some ? "no_PMA" : "none", .expected = "error_counters"});
    }
}

}  // namespace

// Each of the PMA's counters costs a query, where the driver's all come in one.
bool is_judged(std::string_view name, const drivers::Meaning& meaning) {
    return meaning.source == CounterSource::pma ? name == "link_downed" || pma_threshold(name) != nullptr
                                                : meaning.error.has_value();
}

std::vector<Finding> rise_findings(std::span<const CounterFacts> counters,
                                   std::optional<double> gigabits_per_second) {
    double dead_qps = 0;
    bool link_has_errors = false;
    for (const CounterFacts& counter : counters) {
        // Older kernels count no exhausted retries for mlx5, but only all failed requests.
        if (counter.symptom == Symptom::retries_exhausted || counter.reading.name == "req_cqe_error") {
            dead_qps = std::max(dead_qps, static_cast<double>(total_of(counter.rises)));
        }
        link_has_errors |= counter.reading.error == ErrorKind::link && !counter.rises.empty();
    }
    std::vector<Finding> findings;
    for (const CounterFacts& counter : counters) {
        if (auto finding = judge_counter(counter, gigabits_per_second.value_or(assumed_gigabits), dead_qps,
                                         link_has_errors)) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

std::vector<Finding> counter_findings(const PortFacts& port) {
    if (!port.counters) {
        return {};
    }
    std::vector<Finding> findings =
        rise_findings(*port.counters, std::max(port.past.rate, port.past.best_rate));
    add_blind_spots(findings, *port.counters);
    return findings;
}

}  // namespace rdmafs::rules
