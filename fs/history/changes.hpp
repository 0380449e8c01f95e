#pragma once

#include "fs/history/remember.hpp"

// The parts of remember().
namespace rdmafs::changes {

// One sample on its way into the past.
struct Telling {
    const Sample& sample;
    const Settings& settings;
    News news;

    void record(std::optional<std::string> device, std::optional<PortNumber> port, Event::Kind kind,
                std::string detail) {
        news.events.push_back({sample.time.wall, std::move(device), port, kind, std::move(detail)});
    }

    template <class Field, class Value>
    void set(Field& field, const Value& value) {
        news.matters |= field != value;
        field = value;
    }
};

// Those that are there, and then those that are absent.
template <class Visit>
void each_device(Past& past, const Visit& visit) {
    for (auto& [index, device] : past.devices) {
        visit(device);
    }
    std::ranges::for_each(past.absent, visit);
}

// Which devices have come and gone.
void of_devices(Telling& telling, Past& past);
// Its card, its firmware and its PCIe link.
void of_card(Telling& telling, Past& past, DevicePast& own, const DeviceSample& device);
void of_counters(Telling& telling, ByName<CounterPast>& past, const Counts& counts);
void of_port(Telling& telling, PortPast& past, const DeviceSample& device, const PortSample& port);
void of_jobs(Telling& telling, Past& past);
void of_physical(Telling& telling, DevicePast& past, const DeviceSample& device);
// The first comes before a verdict, and the second after it.
void of_accept_file(Telling& telling, Past& past);
void of_acceptances(Telling& telling, Past& past);

// For a device that has been away, or whose machine has. A fall as it went was not the link's.
void start_again(DevicePast& device, Duration going_took);
// Nothing more is said of the devices from the store that this mount has not seen.
void forget_unseen(Past& past);

}  // namespace rdmafs::changes
