#include "fs/state/survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formatters/parse.hpp"

namespace rdmafs::survey {
namespace {

using source::port_path;

template <class Visit>
void each_port(View& view, Tally& tally, const Device& device, const Visit& visit) {
    tally.attempt(
        [&] { view.each(source::ports(view, device), [&](PortNumber port) { visit(device, port); }); });
}

template <class Visit>
void each_port(View& view, Tally& tally, const Visit& visit) {
    view.each(source::devices(view), [&](const Device& device) { each_port(view, tally, device, visit); });
}

// A part for View::together() that may fail by itself.
template <class Part>
auto optionally(Tally& tally, Part part) {
    return [&tally, part] { tally.attempt(part); };
}

template <class Enum>
std::optional<Enum> saved_state(View& view, const Device& device, const std::string& path) {
    const auto number = text::parse_numbered(source::sysfs_value(view, device, path).value_or(""));
    return number ? std::optional(Enum{*number}) : std::nullopt;
}

std::optional<std::string> sysfs_word(View& view, const Device& device, const std::string& path) {
    const auto word = source::sysfs_value(view, device, path);
    return word ? std::optional<std::string>(*word) : std::nullopt;
}

std::optional<std::string> link_layer(View& view, const Device& device, PortNumber port) {
    return sysfs_word(view, device, port_path(port, "link_layer"));
}

std::optional<Guid> node_guid(View& view, const Device& device) {
    return device.node_guid ? device.node_guid
                            : text::parse_guid(source::sysfs_value(view, device, "node_guid").value_or(""));
}

Fabric fabric_of(View& view, const Device& device, PortNumber port) {
    const auto layer = link_layer(view, device, port);
    if (layer != "Ethernet") {
        return layer == "InfiniBand" ? Fabric::infiniband : Fabric::unknown;
    }
    const auto type = device.node_type ? device.node_type : saved_state<NodeType>(view, device, "node_type");
    return type == NodeType::rnic ? Fabric::iwarp : Fabric::roce;
}

// On InfiniBand each port has a GUID of its own, in GID 0. Elsewhere the node's stands for it.
std::optional<Guid> port_guid(View& view, const Link& link) {
    if (link.layer == "InfiniBand") {
        const auto gid = text::parse_gid(
            source::sysfs_value(view, *link.device, port_path(link.port, "gids/0")).value_or(""));
        return gid && guid_in(*gid) != Guid{0} ? std::optional(guid_in(*gid)) : std::nullopt;
    }
    return node_guid(view, *link.device);
}

// IPoIB has an interface for each partition, whose address ends in one of the port's GUIDs.
std::vector<std::string_view> interfaces_by_guid(View& view, const Link& link) {
    std::vector<std::string_view> names;
    for (const Interface& interface : source::interfaces(view)) {
        const auto has_its_guid = [&](const GidEntry& entry) {
            return guid_in(entry.gid) == interface.port_guid;
        };
        if (interface.port_guid &&
            std::ranges::any_of(source::gids(view, *link.device, link.port), has_its_guid)) {
            names.push_back(interface.name);
        }
    }
    return names;
}

std::vector<std::string_view> interfaces_by_slot(View& view, const Link& link) {
    std::vector<std::string_view> names;
    for (const auto& [port, name] : source::placement(view, *link.device).netdevs) {
        if (port == link.port) {
            names.push_back(name);
        }
    }
    return names;
}

// For a port whose interfaces netlink does not name.
std::vector<std::string_view> interfaces_of(View& view, const Link& link) {
    if (view.host().kind == Host::Kind::saved) {
        const auto of_gid =
            source::sysfs_value(view, *link.device, port_path(link.port, "gid_attrs/ndevs/0"));
        return of_gid ? std::vector{*of_gid} : interfaces_by_slot(view, link);
    }
    if (link.layer != "InfiniBand") {
        return {};
    }
    // A virtual function has GUID 0 until it is given one.
    return link.guid ? interfaces_by_guid(view, link) : interfaces_by_slot(view, link);
}

Link describe_link(View& view, const Device& device, PortNumber port, Tally& tally) {
    Link link;
    std::optional<std::string> layer;
    source::Placement placement;
    view.together([&] { link = link_status(view, device, port, tally); },
                  optionally(tally, [&] { layer = link_layer(view, device, port); }),
                  optionally(tally, [&] { placement = source::placement(view, device); }));
    link.layer = layer;
    link.pci_address = placement.pci_address;
    link.numa_node = placement.numa_node;
    tally.attempt([&] {
        if (!link.lid && layer == "InfiniBand") {
            link.lid =
                text::parse_number(source::sysfs_value(view, device, port_path(port, "lid")).value_or(""));
        }
        link.guid = port_guid(view, link);
    });
    if (!link.netdev) {
        Tally not_the_device;
        not_the_device.attempt([&] {
            if (const auto names = interfaces_of(view, link); !names.empty()) {
                link.netdev = fmt::format("{}", fmt::join(names, ","));
            }
        });
    }
    return link;
}

source::Timed<Readings> driver_counters(View& view, const Device& device, PortNumber port) {
    const auto& from_netlink = source::netlink_counters(view, device, port);
    if (!from_netlink.value) {
        return source::sysfs_hw_counters(view, device, port);
    }
    source::Timed<Readings> readings{.taken = from_netlink.taken};
    for (const Counter& counter : *from_netlink.value) {
        readings.value.push_back({counter.name, counter.value});
    }
    return readings;
}

CounterSet port_counters(View& view, const Device& device, PortNumber port, Tally& tally) {
    CounterSet set{&device, port};
    Readings from_driver;
    view.together(
        [&] {
            set.complete &= tally.attempt([&] {
                set.readings = source::pma_counters(view, device, port, source::PmaSelection::all).value;
            });
        },
        [&] {
            set.complete &= tally.attempt([&] { from_driver = driver_counters(view, device, port).value; });
        });
    for (Reading& reading : from_driver) {
        if (text::find_reading(set.readings, reading.name) == nullptr) {
            set.readings.push_back(std::move(reading));
        }
    }
    return set;
}

std::vector<CounterSet> device_counters(View& view, const Device& device, Tally& tally) {
    CounterSet own{&device};
    std::vector<CounterSet> sets;
    view.together(
        [&] {
            own.complete = tally.attempt([&] {
                if (source::sysfs_entry(view, &device, "hw_counters") != nullptr) {
                    own.readings = source::sysfs_hw_counters(view, device, std::nullopt).value;
                }
            });
        },
        [&] {
            each_port(view, tally, device, [&](const Device&, PortNumber port) {
                sets.push_back(port_counters(view, device, port, tally));
            });
        });
    sets.insert(sets.begin(), std::move(own));
    return sets;
}

Traffic port_traffic(View& view, const Device& device, PortNumber port) {
    source::Timed<Readings> sample = source::pma_counters(view, device, port, source::PmaSelection::traffic);
    if (std::none_of(sample.value.begin(), sample.value.end(),
                     [](const Reading& reading) { return reading.value; })) {
        sample = driver_counters(view, device, port);
    }
    const TrafficTotals totals = text::traffic_totals(sample.value);
    // A saved tree is one sample, however often it is read.
    const bool live = view.host().kind != Host::Kind::saved;
    return {&device, port, totals,
            live ? view.state.traffic.measure({device.index, port}, sample.taken, totals) : TrafficRates()};
}

}  // namespace

Link link_status(View& view, const Device& device, PortNumber port, Tally& tally) {
    Link link{&device, port};
    const auto read_state = [&] {
        const Port& known = source::port(view, device, port);
        link.netdev = known.netdev;
        link.lid = known.lid;
        link.state =
            known.state ? known.state : saved_state<PortState>(view, device, port_path(port, "state"));
        link.physical_state = known.physical_state
                                  ? known.physical_state
                                  : saved_state<PhysicalState>(view, device, port_path(port, "phys_state"));
    };
    const auto read_rate = [&] {
        link.gigabits_per_second =
            text::parse_gigabits(source::sysfs_value(view, device, port_path(port, "rate")).value_or(""));
    };
    view.together(optionally(tally, read_state), optionally(tally, read_rate));
    return link;
}

std::optional<std::uint64_t> times_link_went_down(View& view, const Device& device, PortNumber port,
                                                  Tally& tally) {
    std::optional<std::uint64_t> times;
    tally.attempt([&] {
        Readings readings = source::pma_counters(view, device, port, source::PmaSelection::link_downed).value;
        if (readings.empty() &&
            source::sysfs_entry(view, &device, port_path(port, "hw_counters/link_downed")) != nullptr) {
            readings = driver_counters(view, device, port).value;
        }
        if (const Reading* reading = text::find_reading(readings, "link_downed")) {
            times = reading->value;
        }
    });
    return times;
}

std::vector<Link> links(View& view) {
    Tally tally;
    std::vector<Link> found;
    each_port(view, tally, [&](const Device& device, PortNumber port) {
        found.push_back(describe_link(view, device, port, tally));
    });
    tally.fail_unless(std::any_of(found.begin(), found.end(), [](const Link& link) { return link.state; }));
    return found;
}

std::vector<PortGids> gids(View& view) {
    Tally tally;
    std::vector<PortGids> found;
    each_port(view, tally, [&](const Device& device, PortNumber port) {
        tally.attempt([&] {
            PortGids table{&device, port};
            view.together([&] { table.fabric = fabric_of(view, device, port); },
                          [&] { table.entries = source::gids(view, device, port); });
            found.push_back(std::move(table));
        });
    });
    tally.fail_unless(!found.empty());
    return found;
}

std::vector<CounterSet> counters(View& view) {
    Tally tally;
    std::vector<CounterSet> found;
    source::features(view);  // first, so that all the hardware is then asked at once
    view.each(source::devices(view), [&](const Device& device) {
        std::vector<CounterSet> sets = device_counters(view, device, tally);
        std::move(sets.begin(), sets.end(), std::back_inserter(found));
    });
    tally.fail_unless(
        std::any_of(found.begin(), found.end(), [](const CounterSet& set) { return !set.readings.empty(); }));
    return found;
}

std::vector<Traffic> traffic(View& view) {
    Tally tally;
    std::vector<Traffic> found;
    bool any_read = false;
    view.state.traffic.keep_only(source::devices(view));
    each_port(view, tally, [&](const Device& device, PortNumber port) {
        Traffic row{&device, port};
        any_read |= tally.attempt([&] { row = port_traffic(view, device, port); });
        found.push_back(row);
    });
    tally.fail_unless(any_read);
    return found;
}

// Never fails for a device's sake: that it cannot be read is itself a metric.
std::vector<DeviceHealth> health(View& view) {
    const Features& features = source::features(view);
    std::vector<DeviceHealth> found;
    view.each(source::devices(view), [&](const Device& device) {
        Tally tally;
        DeviceHealth health{&device};
        const auto read_link = [&](const Device&, PortNumber port) {
            health.links.push_back(describe_link(view, device, port, tally));
        };
        const auto read_mode = [&](const Device&, PortNumber port) {
            if (features.statistics) {
                health.modes.push_back({port, source::counter_mode(view, device, port)});
            }
        };
        view.together(
            optionally(tally, [&] { health.node_guid = node_guid(view, device); }),
            optionally(tally,
                       [&] {
                           health.firmware =
                               device.firmware ? device.firmware : sysfs_word(view, device, "fw_ver");
                       }),
            [&] { each_port(view, tally, device, read_link); },
            [&] { each_port(view, tally, device, read_mode); },
            [&] { health.counters = device_counters(view, device, tally); }, optionally(tally, [&] {
                health.resources = features.qps ? source::summary(view, device) : Counters();
            }));
        const auto partly_failed = [](const CounterSet& set) {
            return std::any_of(set.readings.begin(), set.readings.end(),
                               [](const Reading& reading) { return reading.failed; });
        };
        health.readable = !tally.has_failures() &&
                          std::none_of(health.counters.begin(), health.counters.end(), partly_failed);
        found.push_back(std::move(health));
    });
    return found;
}

}  // namespace rdmafs::survey
