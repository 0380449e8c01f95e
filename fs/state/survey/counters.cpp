#include "fs/state/survey/counters.hpp"

#include <algorithm>

#include "fs/state/source/sysfs_counters.hpp"
#include "fs/state/survey/each_port.hpp"

namespace rdmafs::survey {
namespace {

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

Traffic port_traffic(View& view, const Device& device, PortNumber port) {
    source::Timed<Readings> sample = source::pma_counters(view, device, port, source::PmaSelection::traffic);
    if (std::none_of(sample.value.begin(), sample.value.end(),
                     [](const Reading& reading) { return reading.value; })) {
        sample = driver_counters(view, device, port);
    }
    const TrafficTotals totals = text::traffic_totals(sample.value);
    // A saved tree is one sample, however often it is read.
    return {&device, port, totals,
            view.host().is_live() ? view.state.traffic.measure({device.index, port}, sample.taken, totals)
                                  : TrafficRates()};
}

}  // namespace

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

std::optional<std::uint64_t> times_link_went_down(View& view, const Device& device, PortNumber port,
                                                  Tally& tally) {
    std::optional<std::uint64_t> times;
    tally.attempt([&] {
        Readings readings = source::pma_counters(view, device, port, source::PmaSelection::link_downed).value;
        if (readings.empty() &&
            source::sysfs_entry(view, &device, source::port_path(port, "hw_counters/link_downed")) !=
                nullptr) {
            readings = driver_counters(view, device, port).value;
        }
        if (const Reading* reading = text::find_reading(readings, "link_downed")) {
            times = reading->value;
        }
    });
    return times;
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

}  // namespace rdmafs::survey
