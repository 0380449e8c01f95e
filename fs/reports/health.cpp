#include "fs/reports/health.hpp"

#include <set>

#include "formatters/names.hpp"
#include "formatters/parse.hpp"
#include "fs/history/port_changes.hpp"
#include "fs/reports/adapters.hpp"
#include "fs/reports/counters.hpp"
#include "fs/reports/facts.hpp"
#include "fs/reports/gaps.hpp"
#include "fs/reports/links.hpp"
#include "fs/reports/missing.hpp"
#include "fs/reports/rules.hpp"
#include "fs/reports/topology.hpp"

namespace rdmafs::report {
namespace {

struct PortReading {
    PortNumber number{};
    Link link;
    std::optional<CounterSet> counters;
    std::optional<TimesDown> times_down;
    std::optional<std::uint64_t> mtu;
};

struct DeviceReading {
    rules::DeviceFacts facts;
    std::vector<PortReading> ports;
    CounterSet own;
};

PortReading read_port(Request& request, const Device& device, PortNumber port, Role role) {
    PortReading found{port};
    const auto read_counters = [&] {
        request.attempt_each([&] { found.counters = port_counters(request, device, port, rules::is_judged); },
                             [&] { found.times_down = times_down(request, device, port); });
    };
    request.attempt_each(
        [&] {
            found.link = link_status(request, device, port, role == Role::pf);
            found.link.layer = link_layer(request, device, port);
            if (const auto netdev = role == Role::pf ? netdev_of(request, device, port) : std::nullopt) {
                found.mtu = interface_number(request, device, *netdev, "mtu").value;
            }
            if (role != Role::pf && is_active(found.link.state)) {
                read_counters();
            }
        },
        [&] {
            if (role == Role::pf) {
                read_counters();
            }
        });
    return found;
}

DeviceReading read_device(Request& request, const Device& device) {
    DeviceReading found{{adapter(request, device)}};
    const auto read_ports = [&] {
        found.facts.pci_address = request.ask(query::Identity{device}).pci_address;
        found.facts.system_image = device.system_image_guid
                                       ? device.system_image_guid
                                       : text::parse_guid(sysfs_value(request, device, "sys_image_guid"));
        const PortRoles roles = port_roles(request, device);
        each_port(request, device, [&](PortNumber port) {
            if (roles.counts(port)) {
                found.ports.push_back(read_port(request, device, port, roles.of(port)));
            }
        });
    };
    const auto read_path = [&] {
        const auto* answer = role_of(request, device) == Role::pf ? path_to_root(request, device) : nullptr;
        found.facts.path = answer != nullptr ? answer->path : PciePath();
    };
    // In switchdev mode, mlx5 has its transport's counters here. Each file is a query.
    const auto read_own = [&] {
        const Wanted has_threshold = [](std::string_view, const drivers::Meaning& meaning) {
            return meaning.symptom != drivers::Symptom::none;
        };
        found.own = own_counters(request, device, has_threshold);
    };
    const auto start_on_rates = [&] {
        if (role_of(request, device) == Role::pf) {
            ask_ahead_for_rates(request, device);
        }
    };
    request.attempt_each(read_ports, start_on_rates, read_path, read_own,
                         [&] { retry_failed_tables(request, device); });
    if (const auto trouble = trouble_with(request, device)) {
        found.facts.trouble =
            found.facts.adapter.ports == 0U ? "no_ports" : text::errno_name(trouble->code());
    }
    return found;
}

// A file that holds no value is no failure of a query, and yet nothing can be judged from it.
std::optional<std::string> first_unknown(const PortReading& port) {
    if (!port.link.state) {
        return "state";
    }
    for (const Reading& reading :
         port.counters ? std::span(port.counters->readings) : std::span<const Reading>()) {
        if (reading.exists && !reading.value) {
            return reading.name;
        }
    }
    return port.counters && !port.counters->complete ? std::optional<std::string>("counters") : std::nullopt;
}

std::vector<rules::CounterFacts> counter_facts(Request& request, const CounterSet& set) {
    Engine& engine = request.context;
    const drivers::Driver& driver = *request.ask(query::Identity{*set.device}).driver;
    std::vector<rules::CounterFacts> facts;
    for (const Reading& reading : set.readings) {
        rules::CounterFacts& counter = facts.emplace_back(rules::CounterFacts{reading});
        if (reading.last_rise) {
            const Growth& growth = engine.history.samples.of(*set.device, set.port, reading.name).growth;
            const auto rises = growth.within(engine.settings.window, engine.environment.now());
            counter.rises.assign(rises.begin(), rises.end());
            counter.symptom = drivers::meaning_of(driver, reading.source, reading.name).symptom;
        }
    }
    return facts;
}

// Tells the history what was seen, and takes from it what the rules need. It waits for nothing.
void digest(Request& request, DeviceReading& device) {
    Engine& engine = request.context;
    const Device& seen = *device.facts.adapter.device;
    const query::Identity::Answer& identity = request.ask(query::Identity{seen});
    DevicePast& past = engine.history.samples.of(seen);
    past.role = device.facts.adapter.role;
    past.function_directory.assign(identity.function_directory.value_or(""));
    if (!device.own.readings.empty()) {
        device.facts.counters = counter_facts(request, device.own);
    }
    for (const PortReading& port : device.ports) {
        const bool fell = note_link(request, port.link);
        const bool flapped =
            port.times_down && note_times_down(engine.history, seen, port.number, *port.times_down);
        if ((fell || flapped) && port.counters) {
            explain_fall(engine.history, *port.counters, engine.environment.now());
        }
        PortPast& port_past = engine.history.samples.of(seen, port.number);
        if (port.counters && std::exchange(port_past.has_just_come_up, false)) {
            for (const Reading& reading : port.counters->readings) {
                engine.history.samples.of(seen, port.number, reading.name).growth = {};
            }
        }
        if (past.role == Role::pf && is_active(port.link.state) && port_past.rate &&
            !port.link.gigabits_per_second && !device.facts.trouble) {
            device.facts.trouble = "rate";
        }
        rules::PortFacts& facts = device.facts.ports.emplace_back(rules::PortFacts{
            port.number, port.link.layer, port.link.width, port.link.speed, port.mtu, port_past});
        if (port.counters && port.counters->complete) {
            facts.counters = counter_facts(request, *port.counters);
        }
        device.facts.trouble = device.facts.trouble ? device.facts.trouble : first_unknown(port);
    }
}

// What could not be looked at again has not been seen to clear.
void keep_unverified(std::vector<Finding>& findings, const rules::NodeFacts& node, Findings& standing) {
    std::set<std::optional<std::string>> unreadable;
    for (const rules::DeviceFacts& device : node.devices) {
        if (device.trouble) {
            unreadable.insert(device.adapter.device->name);
        }
    }
    if (!node.trouble && unreadable.empty()) {
        return;
    }
    std::set<std::uint64_t> keys;
    for (const Finding& finding : findings) {
        keys.insert(key_of(finding));
    }
    for (const Finding& finding : standing.all()) {
        if ((node.trouble || unreadable.contains(finding.device)) && !keys.contains(key_of(finding))) {
            findings.push_back(finding);
        }
    }
}

// A device that is being removed fails its queries, and is missing rather than unreadable.
bool is_being_removed(Request& request, const Device& device) {
    try {
        request.ask(query::DeviceName{device});
        return false;
    } catch (const Error& error) {
        return error.is_removal();
    }
}

}  // namespace

void ask_ahead_for_verdict(Request& request, const Device& device) {
    request.ask_ahead(query::PciFunctions{});
    if (role_of(request, device) == Role::pf) {
        path_to_root(request, device);
    }
}

Verdict verdict(Request& request) {
    Engine& engine = request.context;
    rules::NodeFacts node{.live = engine.host.live};
    std::vector<DeviceReading> readings;
    const auto read_devices = [&] {
        request.each(devices(request), [&](const Device& device) {
            DeviceReading reading = read_device(request, device);
            const bool has_gaps = reading.facts.trouble || !reading.facts.adapter.role ||
                                  std::ranges::any_of(reading.ports, [](const PortReading& port) {
                                      return first_unknown(port).has_value();
                                  });
            if (!has_gaps || !is_being_removed(request, device)) {
                readings.push_back(std::move(reading));
            }
        });
    };
    const auto failure = failure_of([&] {
        request.together(
            read_devices, [&] { node.driverless = request.ask(query::PciFunctions{}).driverless; },
            [&] { node.missing = missing_devices(request); });
    });
    node.trouble = failure ? std::optional(text::errno_name(failure->code())) : std::nullopt;

    for (DeviceReading& reading : readings) {
        if (const auto error = failure_of([&] { digest(request, reading); });
            error && !reading.facts.trouble) {
            reading.facts.trouble = text::errno_name(error->code());
        }
        node.devices.push_back(std::move(reading.facts));
    }
    node.now = engine.environment.now();
    // A request that was held up has older answers than one that has overtaken it.
    if (request.serial >= engine.last_verdict) {
        engine.last_verdict = request.serial;
        std::vector<Finding> findings = rules::findings_in(node, engine.settings);
        keep_unverified(findings, node, engine.history.findings);
        for (const Event& event : engine.history.findings.replace(findings)) {
            engine.history.record(event);
        }
    }
    std::vector<Finding> standing = engine.history.findings.all();
    return {rules::status_of(node, standing), std::move(standing)};
}

}  // namespace rdmafs::report
