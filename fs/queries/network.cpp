#include "fs/queries/network.hpp"

#include "fs/drivers/drivers.hpp"

namespace rdmafs::query {

// While an Ethernet query holds the kernel's lock, or waits for it, a dump would wait too. But then no
// interface can change, so the last list is still right.
Interfaces::Answer Interfaces::run(HostAccess& host) {
    NetworkLock& network = host.environment.network;
    const std::unique_lock idle(network.in_use, std::try_to_lock);
    if (idle) {
        network.last_interfaces = host.environment.host.interfaces();
    }
    return network.last_interfaces;
}

InterfaceNumber::Answer InterfaceNumber::run(HostAccess& host) const {
    auto number = host.sysfs().try_number("class/net/" + path);
    if (!number && !host.environment.host.live) {
        number = host.sysfs().try_number(join_path(host.environment.host.class_directory, device.name) +
                                         "/device/net/" + path);
    }
    return {number, host.environment.now()};
}

Ethernet::Answer Ethernet::run(HostAccess& host) const {
    const std::lock_guard lock(host.environment.network.in_use);
    const EthernetState state = host.environment.host.ethernet(interface, [&] { host.progress().note(); });
    Answer answer{interface, state.flow_control};
    EthernetTotals& totals = answer.totals;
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
