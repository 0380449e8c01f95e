#include "fs/collect/network.hpp"

#include "fs/drivers/drivers.hpp"

namespace rdmafs::query {

// While an Ethernet query holds the kernel's lock, or waits for it, a dump would wait too. But then no
// interface can change, so the last list is still right. Whoever takes that lock has listed them just before.
Interfaces::Answer Interfaces::run(HostAccess& host) {
    NetworkLock& network = host.environment.network;
    const std::unique_lock idle(network.in_use, std::try_to_lock);
    if (idle) {
        network.last_interfaces = host.environment.host.interfaces();
    }
    return network.last_interfaces;
}

LinkDowns::Answer LinkDowns::run(HostAccess& host) const {
    const std::lock_guard lock(host.environment.network.in_use);
    return host.environment.host.link_downs(interface);
}

// The loopback interface has no hardware, so any time that it takes is spent waiting.
IsNetworkLocked::Answer IsNetworkLocked::run(HostAccess& host) {
    constexpr Duration longer_than_a_free_lock = std::chrono::milliseconds(100);
    const TimePoint began = host.environment.now();
    host.environment.host.link_downs("lo");
    return host.environment.now() - began > longer_than_a_free_lock;
}

Ethernet::Answer Ethernet::run(HostAccess& host) const {
    const std::lock_guard lock(host.environment.network.in_use);
    const EthernetState state = host.environment.host.ethernet(interface, [&] { host.progress().note(); });
    Answer answer{interface, state.flow_control};
    EthernetTotals& totals = answer.totals;
    totals.carrier_downs = host.sysfs().try_number("class/net/" + interface + "/carrier_down_count");
    const std::array by_kind{&totals.received_pauses, &totals.sent_pauses, &totals.discards,
                             &totals.crc_errors};
    const drivers::Driver& driver = drivers::find_ethernet(state.driver, state.statistics);
    for (const Counter& statistic : state.statistics) {
        if (const auto kind = drivers::ethernet_total_of(driver, statistic.name)) {
            std::optional<std::uint64_t>& total = *by_kind.at(static_cast<std::size_t>(*kind));
            total = total.value_or(0) + statistic.value;
        }
    }
    return answer;
}

}  // namespace rdmafs::query
