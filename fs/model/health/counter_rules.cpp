#include "fs/model/health/counter_rules.hpp"

#include <fmt/format.h>

#include <cmath>

#include "formatters/causes.hpp"

namespace rdmafs::rules {
namespace {

using drivers::Symptom;
using Seconds = std::chrono::duration<double>;

struct Threshold {
    double per_second = 0;
    double always_allowed = 0;
    bool grows_with_rate = false;  // `per_second` is for each Gb/s
};

// One bit in 10^12, which both InfiniBand and Ethernet allow a link to spoil.
constexpr Threshold bit_errors{.per_second = 1e9 * 1e-12, .always_allowed = 10, .grows_with_rate = true};
constexpr double symbol_errors_in_an_hour = 120;

constexpr auto pma_thresholds = std::to_array<std::pair<std::string_view, Threshold>>({
    {"symbol_error", bit_errors},
    {"link_error_recovery", {5.0 / 60}},
    {"port_rcv_errors", {10}},
    {"port_xmit_discards", {100}},
    {"local_link_integrity_errors", {0}},
    {"excessive_buffer_overrun_errors", {0}},
});
constexpr Threshold ack_timeouts{1};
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

Finding too_many(Severity severity, const CounterFacts& counter, std::span<const Rise> rises, double allowed,
                 Seconds shortest = shortest_span) {
    const double seconds = std::round(std::max(span_of(rises), shortest).count());
    return {.severity = severity,
            .check = counter.name(),
            .found = fmt::format("+{}/{:.0f}s", total_of(rises), seconds),
            .expected = fmt::format("<={:.0f}/{:.0f}s", std::floor(allowed), seconds),
            .is_counter = true};
}

// However long ago the last sample was, a counter can still pass its limit.
double allowance(const CounterFacts& counter, std::span<const Rise> run, const Threshold& limit,
                 double gigabits) {
    const double for_its_span =
        limit.per_second * (limit.grows_with_rate ? gigabits : 1) * span_of(run).count();
    return std::min(
        std::max(for_its_span, limit.always_allowed),
        static_cast<double>(drivers::largest_value(counter.meaning()) - 1) * static_cast<double>(run.size()));
}

// The run of rises that exceeds its allowance by most, if any does.
std::optional<Finding> judge_rate(const CounterFacts& counter, const Threshold& limit, double gigabits,
                                  double excused = 0) {
    std::optional<Finding> worst;
    double worst_excess = 0;
    for (std::size_t first = 0; first < counter.rises.size(); ++first) {
        for (std::size_t count = 1; first + count <= counter.rises.size(); ++count) {
            const auto run = std::span(counter.rises).subspan(first, count);
            const double allowed = allowance(counter, run, limit, gigabits) + excused;
            if (const double excess = static_cast<double>(total_of(run)) - allowed; excess > worst_excess) {
                worst_excess = excess;
                worst = too_many(Severity::warning, counter, run, allowed);
            }
        }
    }
    return worst;
}

// It ends as any other does, when the counter has stood still for a window.
std::optional<Finding> judge_hour(const CounterFacts& counter) {
    constexpr Seconds hour = std::chrono::hours(1);
    const std::span<const Rise> rises =
        counter.rises.empty() ? std::span<const Rise>() : counter.rises_in_an_hour;
    for (std::size_t first = 0; first < rises.size(); ++first) {
        const auto run = rises.subspan(first);
        if (const double allowed = symbol_errors_in_an_hour * (std::max(span_of(run), hour) / hour);
            static_cast<double>(total_of(run)) > allowed) {
            return too_many(Severity::warning, counter, run, allowed, hour);
        }
    }
    return std::nullopt;
}

// A full counter hides how much more there was, and all that follows.
std::optional<Finding> judge_filling(const CounterFacts& counter) {
    if (!counter.past.filled_by) {
        return std::nullopt;
    }
    Finding finding = too_many(Severity::warning, counter, {&*counter.past.filled_by, 1}, 0);
    finding.found += ",full";
    finding.expected = "counting";
    return finding;
}

// The peers of a killed job time out for half a minute, whether or not they live to give up. Loss goes on.
// It counts if it lasted into the newest `recent` rises.
bool goes_on(std::span<const Rise> rises, std::size_t recent, const Threshold& limit) {
    std::size_t unbroken = 0;
    for (std::size_t at = 0; at < rises.size(); ++at) {
        const Seconds span = rises[at].to - rises[at].from;
        const bool follows = at > 0 && rises[at].from == rises[at - 1].to;
        const bool is_over = static_cast<double>(rises[at].amount) > limit.per_second * span.count();
        unbroken = !is_over ? 0 : follows ? unbroken + 1 : 1;
        if (unbroken >= bursts_of_a_bad_link && at + recent >= rises.size()) {
            return true;
        }
    }
    return false;
}

// Older kernels count no exhausted retries for mlx5, but only failed requests, and the flushed among those.
double dead_qps_in(std::span<const CounterFacts> counters) {
    double failed = 0;
    for (const CounterFacts& counter : counters) {
        const auto rise = static_cast<double>(total_of(counter.rises));
        if (counter.meaning().symptom == Symptom::retries_exhausted) {
            return rise;
        }
        failed += counter.name() == "req_cqe_error"         ? rise
                  : counter.name() == "req_cqe_flush_error" ? -rise
                                                            : 0;
    }
    return std::max(failed, 0.0);
}

std::optional<Finding> judge_counter(const CounterFacts& counter, double gigabits, double dead_qps,
                                     bool link_has_errors) {
    const Symptom symptom = counter.meaning().symptom;
    // EFA's driver closes its queue of commands for good when one is lost.
    if (symptom == Symptom::lost_command && counter.now.value > 0U) {
        return Finding{.severity = Severity::critical,
                       .check = counter.name(),
                       .found = std::to_string(*counter.now.value),
                       .expected = "0",
                       .is_counter = true};
    }
    if (symptom == Symptom::retries_exhausted && !counter.rises.empty()) {
        const bool is_bad_link = counter.rises.size() >= bursts_of_a_bad_link && link_has_errors;
        return too_many(is_bad_link ? Severity::warning : Severity::note, counter, counter.rises, 0);
    }
    if (symptom == Symptom::ack_timeout) {
        auto finding = judge_rate(counter, ack_timeouts, gigabits, dead_qps * timeouts_per_dead_qp);
        if (finding && !link_has_errors &&
            !goes_on(counter.past.growth.rises, counter.rises.size(), ack_timeouts)) {
            finding->severity = Severity::note;
        }
        return finding;
    }
    const Threshold* limit = pma_threshold(counter.name());
    auto finding = limit != nullptr ? judge_rate(counter, *limit, gigabits) : std::nullopt;
    finding = finding ? finding : judge_hour(counter);
    return finding || limit == nullptr ? finding : judge_filling(counter);
}

void add_blind_spots(std::vector<Finding>& findings, std::span<const CounterFacts> counters) {
    std::string saturated;
    bool lacks_some = false;
    for (const CounterFacts& counter : counters) {
        if (counter.now.value && drivers::is_saturated(counter.meaning(), *counter.now.value) == true) {
            saturated.append(saturated.empty() ? "" : ",").append(counter.name());
        }
        lacks_some |= !counter.now.exists;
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
bool is_judged(const drivers::KnownCounter& counter) {
    const auto& [name, meaning] = counter;
    return meaning.source == CounterSource::pma ? name == "link_downed" || pma_threshold(name) != nullptr
                                                : meaning.error.has_value();
}

bool is_judged_of_device(const drivers::KnownCounter& counter) {
    return counter.meaning.symptom != Symptom::none;
}

bool is_judged_hourly(std::string_view name) {
    return name == "symbol_error";
}

Findings rise_findings(std::span<const CounterFacts> counters, std::optional<double> gigabits_per_second) {
    const double dead_qps = dead_qps_in(counters);
    const bool link_has_errors = std::ranges::any_of(counters, [](const CounterFacts& counter) {
        return counter.meaning().error == ErrorKind::link && !counter.rises.empty();
    });
    Findings findings;
    for (const CounterFacts& counter : counters) {
        if (auto finding = judge_counter(counter, gigabits_per_second.value_or(assumed_gigabits), dead_qps,
                                         link_has_errors)) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

Findings counter_findings(const PortFacts& port) {
    static const drivers::KnownCounter crc_errors{"crc_errors"};
    const Count damaged_frames{&crc_errors};
    const auto rate = std::max(port.past.rate, port.past.best_rate);
    Findings findings;
    if (port.counters) {
        findings = rise_findings(*port.counters, rate);
        add_blind_spots(findings, *port.counters);
    }
    Findings of_carriers;
    for (const CarrierFacts& carrier : port.carriers) {
        const CounterFacts frames{damaged_frames, carrier.past.crc_errors, carrier.crc_errors};
        if (auto finding = judge_rate(frames, bit_errors, rate.value_or(assumed_gigabits))) {
            finding->found += port.carriers.size() > 1 ? ',' + carrier.now.name : "";
            finding->is_counter = false;
            of_carriers.push_back(std::move(*finding));
        }
    }
    if (!of_carriers.empty()) {
        findings.push_back(joined_at_worst(of_carriers));
    }
    return findings;
}

}  // namespace rdmafs::rules
