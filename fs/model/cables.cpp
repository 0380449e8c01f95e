#include "fs/model/cables.hpp"

#include "fs/drivers/physical.hpp"
#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

// No link works on a quarter of the light at which its module raises an alarm, nor on a microwatt. A laser
// that is switched off may still give that much: IEEE 802.3 allows it -15 dBm on DR4.
bool is_dark(const Monitor& power, std::size_t lane) {
    constexpr std::int64_t microwatt = 10;
    return lane < power.values.size() &&
           power.values[lane] <= std::max(microwatt, power.limits ? power.limits->low_alarm / 4 : 0);
}

// On a port that is down, a lane that is dark one way may be the cause, so it counts.
std::optional<double> weakest_milliwatts(const Module& module, const Monitor& power, bool is_up) {
    if (power.values.empty()) {
        return std::nullopt;
    }
    std::vector<std::int64_t> used = of_lit_lanes(module, power);
    for (std::size_t lane = 0; !is_up && lane < power.values.size(); ++lane) {
        if (!is_dark(module.received, lane) || !is_dark(module.sent, lane)) {
            used.push_back(power.values[lane]);
        }
    }
    return static_cast<double>(used.empty() ? std::ranges::max(power.values) : std::ranges::min(used)) *
           Module::milliwatts_per_unit;
}

std::optional<double> celsius_of(const Cable& cable, const DeviceSample& device) {
    if (cable.module && !cable.module->temperature.values.empty()) {
        return static_cast<double>(cable.module->temperature.values.front()) * Module::celsius_per_unit;
    }
    // The card has a sensor for the module of its function's only port.
    for (const Sensor& sensor : device.sensors.or_empty()) {
        if (device.ports.size() == 1 && device.ports.front().cables.size() == 1 && is_of_module(sensor)) {
            return static_cast<double>(sensor.temperature) / 1000;
        }
    }
    return std::nullopt;
}

CableRow cable_row(const DeviceSample& device, const PortSample& port, const Cable& cable) {
    CableRow row{&device.device, port.number, &cable, std::nullopt, celsius_of(cable, device)};
    if (const auto& module = cable.module) {
        const bool is_up = is_active(port.link.or_empty().attributes.state) && !cable.down_reason;
        row.received_milliwatts = weakest_milliwatts(*module, module->received, is_up);
        row.sent_milliwatts = weakest_milliwatts(*module, module->sent, is_up);
    }
    return row;
}

// A reading does not own its name, so it has the catalogue's lasting copy.
Reading remembered(const std::string& name, ErrorKind kind, const CounterPast& counter, const Sample& sample,
                   Duration window) {
    Reading reading{.name = drivers::counter(drivers::generic_driver(), CounterSource::driver, name).name,
                    .error = kind,
                    .value = counter.value};
    if (counter.compared) {
        reading.rise = total_of(counter.growth.within(window, sample.time.since_boot));
        reading.last_rise = counter.last_rise;
    }
    return reading;
}

}  // namespace

// mlx5 calls a sensor without a name by its number, and those of modules begin at 64.
bool is_of_module(const Sensor& sensor) {
    constexpr std::string_view unnamed = "sensor";
    const std::string label = text::lower_case(sensor.label);
    return label.starts_with("module") ||
           (label.starts_with(unnamed) && text::parse_number(label.substr(unnamed.size())) >= 64U);
}

std::set<std::string> interfaces_with_ports(const Sample& sample) {
    std::set<std::string> names;
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            if (const auto& interface = port.link.or_empty().interface; interface && port.role == Role::pf) {
                names.insert(interface->name);
            }
        }
    }
    return names;
}

std::vector<std::string> cabled_interfaces(const DeviceSample& device, const PortSample& port,
                                           const std::set<std::string>& with_ports) {
    std::vector<std::string> names;
    if (port.role != Role::pf) {
        return names;
    }
    if (const auto& interface = port.link.or_empty().interface) {
        for (const Carrier& carrier : interface->carriers) {
            if (carrier.name == interface->name || !with_ports.contains(carrier.name)) {
                names.push_back(carrier.name);
            }
        }
    } else if (layer_of(device, port.number) == "InfiniBand") {
        names.emplace_back();
    }
    return names;
}

std::vector<std::int64_t> of_lit_lanes(const Module& module, const Monitor& power) {
    std::vector<std::int64_t> values;
    for (std::size_t lane = 0; lane < power.values.size(); ++lane) {
        if (!is_dark(module.received, lane) && !is_dark(module.sent, lane)) {
            values.push_back(power.values[lane]);
        }
    }
    return values;
}

std::optional<double> raw_bit_error_rate(const CablePast& cable, Duration window, TimePoint now,
                                         Duration shortest) {
    auto counter = cable.counters.find(fec_corrected_bits);
    counter =
        counter != cable.counters.end() ? counter : cable.counters.find(drivers::corrected_bits_statistic);
    if (counter == cable.counters.end() || !counter->second.compared || !(cable.gigabits_per_second > 0.0)) {
        return std::nullopt;
    }
    const auto rises = counter->second.growth.within(window, now);
    if (rises.empty()) {
        return 0;
    }
    const std::chrono::duration<double> span = std::max(counter->second.taken - rises.front().from, shortest);
    return static_cast<double>(total_of(rises)) / (*cable.gigabits_per_second * 1e9 * span.count());
}

std::vector<CableRow> cables(const Sample& sample, const Past& past) {
    static const Cable unknown;
    std::vector<CableRow> rows;
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            const ByName<CablePast>& pasts =
                found_or_empty(past.of(device.device.index).physical.cables, port.number);
            for (const auto& [interface, cable] : port.cables) {
                CableRow& row = rows.emplace_back(cable_row(device, port, cable.or_empty()));
                if (const auto known = pasts.find(interface); cable && known != pasts.end()) {
                    row.raw_bit_error_rate = raw_bit_error_rate(known->second, past.window, cable.taken);
                }
            }
            if (port.role == Role::pf && port.cables.empty()) {
                rows.push_back(cable_row(device, port, unknown));
            }
        }
    }
    const auto has_failed = [](const DeviceSample& device) { return device.failure != nullptr; };
    fail_unless(!rows.empty() || std::ranges::none_of(sample.devices, has_failed), sample);
    return rows;
}

CableMetrics cable_metrics(const Sample& sample, const Past& past) {
    CableMetrics all{cables(sample, past)};
    // A bond's members that did not answer would be the same series twice.
    std::erase_if(all.cables, [](const CableRow& row) { return !row.cable->interface && !row.celsius; });
    for (const DeviceSample& device : sample.devices) {
        all.cards.push_back({&device.device, device.sensors.or_empty(), device.reporters.or_empty(),
                             device.function.or_empty().pcie_errors});
    }
    return all;
}

std::vector<CounterSet> with_physical_errors(std::vector<CounterSet> sets, const Sample& sample,
                                             const Past& past) {
    for (CounterSet& set : sets) {
        const PhysicalPast& physical = past.of(set.device->index).physical;
        if (!set.port) {
            for (const auto& [name, counter] : physical.pcie_errors) {
                set.readings.push_back(remembered(name, ErrorKind::pcie, counter, sample, past.window));
            }
            continue;
        }
        const ByName<CablePast>& cables = found_or_empty(physical.cables, *set.port);
        for (const auto& [interface, cable] : cables) {
            const std::string which = cables.size() > 1 ? '@' + interface : "";
            for (const auto& [name, counter] : cable.counters) {
                if (const auto* known = drivers::physical_counter(name); known != nullptr && known->error) {
                    set.readings.push_back(
                        remembered(name + which, *known->error, counter, sample, past.window));
                }
            }
        }
    }
    return sets;
}

std::vector<CounterSet> errors(const Sample& sample, const Past& past) {
    return with_physical_errors(counters(sample, past), sample, past);
}

}  // namespace rdmafs::model
