#include <fmt/format.h>

#include <cmath>

#include "formatters/causes.hpp"
#include "formatters/checks.hpp"
#include "fs/drivers/physical.hpp"
#include "fs/model/cables.hpp"
#include "fs/model/health/checks.hpp"

namespace rdmafs::rules {
namespace {

// A mount that watches reads them three times in this while.
constexpr Duration life_of_a_reading = std::chrono::minutes(30);
// So that two reads close together do not make a high rate of a few errors.
constexpr Duration shortest_interval = std::chrono::minutes(1);
// IEEE 802.3 allows a PAM4 link this much before correction. No other FEC copes with more.
constexpr double most_raw_errors = 2.4e-4;

// The loss that IEEE 802.3 allows comes to a few blocks in 20 minutes, and readings can be days apart.
std::uint64_t stray_blocks(std::span<const Rise> rises) {
    constexpr std::uint64_t each_time = 10;
    constexpr Duration time = std::chrono::minutes(20);
    const Duration span = rises.empty() ? Duration() : rises.back().to - rises.front().from;
    return each_time * (1 + static_cast<std::uint64_t>(span / time));
}

// How far the values reach beyond a module's limits.
struct Excess {
    Severity severity{};
    bool is_low = false;
    double value = 0;
    double limit = 0;  // the one for a warning, so that a worse value is always further from it
};

std::optional<Excess> excess_of(std::span<const std::int64_t> values, const Monitor& monitor, double unit) {
    if (values.empty() || !monitor.limits) {
        return std::nullopt;
    }
    const auto [lowest, highest] = std::ranges::minmax(values);
    const Monitor::Limits& limits = *monitor.limits;
    const bool is_alarm = lowest < limits.low_alarm || highest > limits.high_alarm;
    const bool is_low = lowest < (is_alarm ? limits.low_alarm : limits.low_warning);
    if (!is_low && highest <= limits.high_warning) {
        return std::nullopt;
    }
    return Excess{is_alarm ? Severity::warning : Severity::note, is_low,
                  static_cast<double>(is_low ? lowest : highest) * unit,
                  static_cast<double>(is_low ? limits.low_warning : limits.high_warning) * unit};
}

class PhysicalJudge {
public:
    PhysicalJudge(const NodeFacts& node, const DeviceFacts& device) : node_(node), device_(device) {}

    void check_cable(PortNumber port, std::string_view bond_member, const CablePast& cable) {
        port_ = port;
        bond_member_ = bond_member;
        serial_ = cable.serial;
        if (cable.module && is_recent(cable.taken)) {
            check_module(*cable.module, cable.is_up);
        }
        add_rise(Severity::warning, "temperature", rises_of(cable.counters, "module_high_temp"), ",overheat");
        const auto uncorrected = rises_of(cable.counters, fec_uncorrected_blocks);
        const std::uint64_t allowed = stray_blocks(uncorrected);
        add_rise(total_of(uncorrected) > allowed ? Severity::warning : Severity::note, "fec_uncorrected",
                 uncorrected, "", fmt::format("<={}", allowed));
        if (const auto rate = model::raw_bit_error_rate(cable, node_.window, node_.now, shortest_interval);
            rate > most_raw_errors) {
            add(Severity::warning, "fec_corrected", fmt::format("{:.0f}ppm", std::ceil(*rate * 1e6)),
                fmt::format("<={:.0f}ppm", most_raw_errors * 1e6));
        }
        serial_.reset();
        add_rise(Severity::warning, "pause_storm", rises_of(cable.counters, "tx_pause_storm_error_events"),
                 ",error");
        add_rise(Severity::note, "pause_storm", rises_of(cable.counters, "tx_pause_storm_warning_events"),
                 ",warning");
        port_.reset();
        bond_member_.clear();
        add_rise(Severity::note, "pcie_stalls", rises_of(cable.counters, "outbound_pci_stalled_wr_events"),
                 ",writes");
        add_rise(Severity::note, "pcie_stalls", rises_of(cable.counters, "outbound_pci_stalled_rd_events"),
                 ",reads");
    }

    void check_card() {
        for (const Sensor& sensor : past_.sensors.or_empty()) {
            // What hwmon calls critical is, for a module, its limit for a warning and not for an alarm.
            const bool is_module = model::is_of_module(sensor);
            if (is_recent(past_.sensors.taken) && sensor.limit && sensor.temperature > sensor.limit &&
                !(is_module && has_judged_modules_heat_)) {
                add(is_module ? Severity::note : Severity::warning, "temperature",
                    fmt::format("{}C,{}", (sensor.temperature + 999) / 1000, sensor.label),
                    fmt::format("<={}C", *sensor.limit / 1000));
            }
        }
        for (const Reporter& reporter : past_.reporters.or_empty()) {
            const bool is_in_error = reporter.is_in_error && is_recent(past_.reporters.taken);
            if (is_in_error || !rises_of(past_.reported_errors, reporter.name).empty()) {
                const bool is_broken =
                    drivers::tells_of_broken_firmware(device_.adapter.driver.value_or(""), reporter.name);
                add(is_broken ? Severity::warning : Severity::note, "firmware_fault",
                    fmt::format("{},{},{}", reporter.errors, reporter.name,
                                is_in_error ? "error" : "recovered"),
                    "healthy");
            }
        }
    }

    void check_slot() {
        for (const std::string_view kind : {"aer_fatal@", "aer_nonfatal@", "aer_correctable@"}) {
            for (const auto& [name, counter] : past_.pcie_errors) {
                if (name.starts_with(kind)) {
                    add_rise(kind == "aer_fatal@" ? Severity::warning : Severity::note, "pcie_errors",
                             rises_of(past_.pcie_errors, name), ',' + name.substr(name.find('_') + 1));
                }
            }
        }
        // A machine that isolates its devices needs the redirection, so it is no fault.
        if (const auto& ports = device_.path.redirecting_ports;
            ports && !ports->empty() && gpus_beside(device_.place, node_) > 0) {
            add(Severity::note, "acs", ports->back(), "off");
        }
    }

    // The kernel's own users need no verbs, so a node may be meant to have none.
    void check_verbs(bool others_have_them) {
        const auto is_up = [](const PortFacts& port) { return is_active(port.link.state); };
        if (past_.has_verbs == false && std::ranges::any_of(device_.ports, is_up)) {
            add(past_.had_verbs || others_have_them ? Severity::warning : Severity::note, "no_verbs", "none",
                "uverbs");
        }
    }

    void report_to(Findings& findings) const {
        for (const auto& [key, causes] : causes_) {
            findings.push_back(joined_at_worst(causes));
        }
    }

private:
    [[nodiscard]] bool is_recent(TimePoint taken) const { return node_.now - taken < life_of_a_reading; }

    [[nodiscard]] std::span<const Rise> rises_of(const ByName<CounterPast>& counters,
                                                 std::string_view name) const {
        return found_or_empty(counters, name).growth.within(node_.window, node_.now);
    }

    void add(Severity severity, const char* check, std::string found, std::string expected) {
        found += bond_member_.empty() ? "" : ',' + bond_member_;
        Finding finding =
            finding_on(device_, port_, {severity, {}, {}, check, std::move(found), std::move(expected)});
        finding.cable_serial = serial_;
        causes_[{port_, check}].push_back(std::move(finding));
    }

    void add_rise(Severity severity, const char* check, std::span<const Rise> rises, const std::string& what,
                  std::string expected = "0") {
        if (!rises.empty()) {
            add(severity, check, fmt::format("+{}{}", total_of(rises), what), std::move(expected));
        }
    }

    void check_module(const Module& module, bool is_up) {
        const auto side = [](const Excess& excess) { return excess.is_low ? "low" : "high"; };
        const auto bound = [](const Excess& excess) { return excess.is_low ? ">=" : "<="; };
        has_judged_modules_heat_ |= module.temperature.limits.has_value();
        if (const auto heat =
                excess_of(module.temperature.values, module.temperature, Module::celsius_per_unit)) {
            add(heat->severity, "temperature", fmt::format("{:.0f}C,module", heat->value),
                fmt::format("{}{:.0f}C", bound(*heat), heat->limit));
        }
        for (const auto& [name, power] : {std::pair("rx", &module.received), std::pair("tx", &module.sent)}) {
            const auto light =
                excess_of(model::of_lit_lanes(module, *power), *power, Module::milliwatts_per_unit);
            if (light && is_up) {
                add(light->severity, "optics",
                    fmt::format("{:.1f}dB,{}_{}", std::abs(10 * std::log10(light->value / light->limit)),
                                name, side(*light)),
                    fmt::format("{}{:.1f}dBm", bound(*light), 10 * std::log10(light->limit)));
            }
        }
        if (const auto supply = excess_of(module.supply.values, module.supply, Module::volts_per_unit)) {
            add(supply->severity, "optics",
                fmt::format("{:.2f}V,supply_{}", std::abs(supply->value - supply->limit), side(*supply)),
                fmt::format("{}{:.2f}V", bound(*supply), supply->limit));
        }
    }

    const NodeFacts& node_;
    const DeviceFacts& device_;
    const PhysicalPast& past_ = *device_.physical;
    std::optional<PortNumber> port_;     // that is being judged
    std::optional<std::string> serial_;  // of the cable that is being judged
    std::string bond_member_;            // whose cable that is
    bool has_judged_modules_heat_ = false;
    std::map<std::pair<std::optional<PortNumber>, std::string_view>, Findings> causes_;
};

void name_cables(Findings& findings, const DeviceFacts& device) {
    for (const auto& [port, cables] : device.physical->cables) {
        for (Finding& finding : cables.size() == 1 ? std::span(findings) : std::span<Finding>()) {
            if (finding.port == port && finding.device == device.adapter.device->name &&
                check_named(finding.check).advice.ends_with("its cable")) {
                finding.cable_serial = cables.begin()->second.serial;
            }
        }
    }
}

}  // namespace

void check_physical(Findings& findings, const NodeFacts& node) {
    const auto devices_with_verbs = [&](bool has_them) {
        return static_cast<std::size_t>(
            std::ranges::count(node.devices, std::optional(has_them),
                               [](const DeviceFacts& each) { return each.physical->has_verbs; }));
    };
    const std::size_t with_verbs = devices_with_verbs(true);
    const bool verbs_are_usual = is_nearly_all(with_verbs, with_verbs + devices_with_verbs(false));
    for (const DeviceFacts& device : node.devices) {
        name_cables(findings, device);
        PhysicalJudge judge(node, device);
        for (const auto& [port, cables] : device.physical->cables) {
            for (const auto& [interface, cable] : cables) {
                judge.check_cable(port, cables.size() > 1 ? interface : "", cable);
            }
        }
        judge.check_card();
        judge.check_slot();
        judge.check_verbs(verbs_are_usual);
        judge.report_to(findings);
    }
}

}  // namespace rdmafs::rules
