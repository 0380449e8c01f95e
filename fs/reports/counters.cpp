#include "fs/reports/counters.hpp"

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/reports/facts.hpp"

namespace rdmafs::report {
namespace {

using Wanted = std::function<bool(std::string_view name)>;

bool any_counter(std::string_view name) {
    return name != lifespan_file;
}

// A counter that fails has no value. Only if all of them fail is that thrown.
Timed<Readings> read_files(Request& request, const Device& device,
                           const std::vector<std::string>& directories, Reading::Source source,
                           const Wanted& wanted) {
    Timed<Readings> sample;
    std::vector<query::CounterFile> files;
    request.each(directories, [&](const std::string& directory) {
        const auto& entries = sysfs_directory(request, &device, directory);
        for (const SysfsEntry& entry : entries ? std::span(*entries) : std::span<const SysfsEntry>()) {
            if (entry.type != FileInfo::Type::directory && wanted(entry.name) &&
                text::find_reading(sample.value, entry.name) == nullptr) {
                sample.value.push_back({entry.name, std::nullopt, source});
                files.push_back({device, join_path(directory, entry.name), Audience::everyone});
            }
        }
    });
    request.ask_together(files);
    bool any_read = false;
    for (std::size_t at = 0; at < files.size(); ++at) {
        any_read |= request.attempt([&] {
            const Timed<Contents>& file = request.ask(files[at]);
            sample.value[at].value = text::parse_number(file.value.bytes);
            sample.taken = std::max(sample.taken, file.taken);
        });
    }
    if (!any_read && !files.empty()) {
        request.ask(files.front());
    }
    return sample;
}

Timed<Readings> pma_counters(Request& request, const Device& device, PortNumber port, const Wanted& wanted) {
    return read_files(request, device, {port_path(port, "counters"), port_path(port, "counters_ext")},
                      Reading::Source::pma, wanted);
}

Timed<Readings> driver_counters(Request& request, const Device& device, PortNumber port) {
    const auto& from_netlink = netlink_counters(request, device, port);
    if (!from_netlink.value) {
        return read_files(request, device, {port_path(port, "hw_counters")}, Reading::Source::driver,
                          any_counter);
    }
    Timed<Readings> sample{.taken = from_netlink.taken};
    for (const Counter& counter : *from_netlink.value) {
        sample.value.push_back({counter.name, counter.value});
    }
    return sample;
}

CounterSet port_counters(Request& request, const Device& device, PortNumber port) {
    CounterSet set{&device, port};
    Readings from_driver;
    const auto read_pma = [&] { set.readings = pma_counters(request, device, port, any_counter).value; };
    const auto read_driver = [&] { from_driver = driver_counters(request, device, port).value; };
    request.together([&] { set.complete &= request.attempt(read_pma); },
                     [&] { set.complete &= request.attempt(read_driver); });
    for (Reading& reading : from_driver) {
        if (text::find_reading(set.readings, reading.name) == nullptr) {
            set.readings.push_back(std::move(reading));
        }
    }
    return set;
}

Traffic port_traffic(Request& request, const Device& device, PortNumber port) {
    Timed<Readings> sample = pma_counters(request, device, port, [](std::string_view name) {
        return std::ranges::count(text::pma_traffic_counters(), name) > 0;
    });
    if (std::ranges::none_of(sample.value,
                             [](const Reading& reading) { return reading.value.has_value(); })) {
        sample = driver_counters(request, device, port);
    }
    const TrafficTotals totals = text::traffic_totals(sample.value);
    // A saved tree is one sample, however often it is read.
    Engine& engine = request.context;
    return {&device, port, totals,
            engine.host.live ? engine.traffic.measure({device.index, port}, sample.taken, totals)
                             : TrafficRates()};
}

}  // namespace

std::vector<CounterSet> device_counters(Request& request, const Device& device) {
    std::vector<CounterSet> sets{{&device}};
    const auto read_own = [&] {
        Timed<Readings> own =
            read_files(request, device, {"hw_counters"}, Reading::Source::driver, any_counter);
        sets.front().readings = std::move(own.value);
    };
    request.together([&] { sets.front().complete = request.attempt(read_own); },
                     [&] {
                         each_port(request, device, [&](PortNumber port) {
                             sets.push_back(port_counters(request, device, port));
                         });
                     });
    return sets;
}

std::optional<std::uint64_t> times_link_went_down(Request& request, const Device& device, PortNumber port) {
    constexpr std::string_view name = "link_downed";
    Readings readings =
        pma_counters(request, device, port, [&](std::string_view each) { return each == name; }).value;
    if (readings.empty() &&
        sysfs_entry(request, &device, port_path(port, "hw_counters/link_downed")) != nullptr) {
        readings = driver_counters(request, device, port).value;
    }
    const Reading* reading = text::find_reading(readings, name);
    return reading != nullptr ? reading->value : std::nullopt;
}

std::vector<CounterSet> counters(Request& request) {
    std::vector<CounterSet> found;
    request.each(devices(request), [&](const Device& device) {
        std::ranges::move(device_counters(request, device), std::back_inserter(found));
    });
    request.fail_unless(
        std::ranges::any_of(found, [](const CounterSet& set) { return !set.readings.empty(); }));
    return found;
}

std::vector<Traffic> traffic(Request& request) {
    std::vector<Traffic> found;
    bool any_read = false;
    request.context.traffic.keep_only(devices(request));
    each_port(request, [&](const Device& device, PortNumber port) {
        found.push_back({&device, port});
        found.back() = port_traffic(request, device, port);
        any_read = true;
    });
    request.fail_unless(any_read);
    return found;
}

}  // namespace rdmafs::report
