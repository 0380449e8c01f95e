#include "fs/drivers/physical.hpp"
#include "fs/history/changes.hpp"

namespace rdmafs::changes {
namespace {

void note_count(Telling& telling, ByName<CounterPast>& past, const Counter& counter, TimePoint taken) {
    const drivers::KnownCounter known{counter.name, {.error = ErrorKind::other}};
    of_counters(telling, past, {.all = {{&known, counter.value, true, taken}}});
}

const Carrier* carrier_named(const LinkState& link, const std::string& name) {
    const auto carriers = link.carriers();
    const auto found = std::ranges::find(carriers, name, &Carrier::name);
    return found != carriers.end() ? &*found : nullptr;
}

// Whether the link has been up, at one rate, ever since the cable was last read.
bool note_link(CablePast& past, const PortPast& port_past, const LinkState& link, const Carrier* carrier,
               const Cable& cable) {
    // The link may have fallen after its state was read.
    const bool is_up = is_active(link.attributes.state) && (carrier == nullptr || carrier->is_up != false) &&
                       !cable.down_reason;
    const auto times_down =
        carrier != nullptr ? carrier->times_down : value_of(cable.counters, drivers::link_downs_statistic);
    const bool is_steady = past.is_up && is_up && past.times_down == times_down &&
                           past.gigabits_per_second == link.gigabits_per_second &&
                           !(port_past.last_fall > past.taken);
    past.is_up = is_up;
    past.times_down = times_down;
    past.gigabits_per_second = link.gigabits_per_second;
    return is_steady;
}

void note_cable(Telling& telling, DevicePast& device, const PortSample& port, const std::string& interface,
                const Got<Cable>& cable) {
    const auto [known, is_new] = device.physical.cables[port.number].try_emplace(interface);
    CablePast& past = known->second;
    if (!is_new && cable.taken <= past.taken) {
        return;
    }
    const LinkState& link = port.link.or_empty();
    const bool is_steady =
        note_link(past, device.ports[port.number], link, carrier_named(link, interface), *cable);
    if (const auto& module = cable->module; module && !module->serial.empty()) {
        if (past.serial ? past.serial != module->serial : past.was_empty) {
            telling.record(device.name, port.number, Event::Kind::module,
                           past.serial.value_or("none") + "->" + module->serial);
            past.counters.clear();  // they were the old one's fault
        }
        past.serial = module->serial;
    }
    past.was_empty = !past.serial && (past.was_empty || cable->down_reason == no_cable);
    for (const Counter& counter : cable->counters) {
        const drivers::PhysicalCounter* meaning = drivers::physical_counter(counter.name);
        if (!is_steady && meaning != nullptr && meaning->rises_in_training) {
            // Errors from before may be why it fell, so they stand. A rate cannot reach across the gap.
            CounterPast& known_count = past.counters[counter.name];
            known_count = meaning->error ? known_count : CounterPast();
            known_count.value.reset();
        }
        note_count(telling, past.counters, counter, cable.taken);
    }
    past.module = cable->module;
    past.taken = cable.taken;
    telling.news.matters = true;
}

void note_card(Telling& telling, PhysicalPast& past, const DeviceSample& device) {
    if (device.sensors && device.sensors.taken >= past.sensors.taken) {
        past.sensors = device.sensors;
    }
    if (device.reporters && device.reporters.taken >= past.reporters.taken) {
        past.reporters = device.reporters;
        for (const Reporter& reporter : *device.reporters) {
            note_count(telling, past.reported_errors, {reporter.name, reporter.errors},
                       device.reporters.taken);
        }
    }
    if (device.function) {
        for (const Counter& counter : device.function->pcie_errors) {
            note_count(telling, past.pcie_errors, counter, device.function.taken);
        }
        telling.set(past.has_verbs, device.function->has_verbs);
        past.had_verbs |= past.has_verbs == true;
    }
}

}  // namespace

void of_physical(Telling& telling, DevicePast& past, const DeviceSample& device) {
    note_card(telling, past.physical, device);
    for (const PortSample& port : device.ports) {
        if (port.cables.empty()) {
            continue;
        }
        std::erase_if(past.physical.cables[port.number],
                      [&](const auto& each) { return !port.cables.contains(each.first); });
        for (const auto& [interface, cable] : port.cables) {
            if (cable) {
                note_cable(telling, past, port, interface, cable);
            }
        }
    }
}

}  // namespace rdmafs::changes
