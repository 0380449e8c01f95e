#pragma once

#include "fs/drivers/drivers.hpp"
#include "fs/queries/identity.hpp"

namespace rdmafs::query {

// The counters that sysfs has from one source, and what each means. It reads none of them.
struct CounterNames {
    struct Counter {
        std::string name;
        drivers::Meaning meaning;
        CounterFile file;
    };
    struct Answer {
        std::vector<Counter> counters;
        bool is_fixed = false;
    };
    static constexpr const cache::Lane& lane = lanes::names;
    static constexpr Reuse reuse = Reuse::structure;
    DeviceKey device;
    std::optional<PortNumber> port;  // absent for the device's own counters
    CounterSource source{};
    const drivers::Driver* driver = nullptr;
    bool device_is_fixed = false;  // see Identity
    auto operator<=>(const CounterNames&) const = default;
    [[nodiscard]] std::string topic() const { return directories().front() + '/'; }
    Answer run(HostAccess& host) const;

private:
    // Of two counters with one name, that of the earlier directory counts.
    [[nodiscard]] std::vector<std::string> directories() const;
};

}  // namespace rdmafs::query
