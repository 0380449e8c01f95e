#pragma once

#include <variant>

#include "fs/collect/host_access.hpp"
#include "netlink/features.hpp"
#include "netlink/frmr_pools.hpp"
#include "netlink/statistics.hpp"

// The queries that netlink answers. Each answer serves every file that is made from it.
namespace rdmafs::query {

// Without those that the options exclude.
struct Devices {
    using Answer = std::vector<Device>;
    static constexpr const cache::Lane& lane = lanes::names;
    auto operator<=>(const Devices&) const = default;
    static std::string topic() { return "device list"; }
    static Answer run(HostAccess& host);
};

// It asks no driver, so it tells whether a device that fails is still there. If not, it fails as a removal.
struct IsPresent {
    using Answer = std::monostate;
    static constexpr const cache::Lane& lane = lanes::names;
    static constexpr Reuse reuse = Reuse::never;
    DeviceKey subject;  // not `device`, whose share of the timeout may be spent
    auto operator<=>(const IsPresent&) const = default;
    [[nodiscard]] std::string topic() const { return subject.name + ": name"; }
    Answer run(HostAccess& host) const {
        host.check_for_removal(subject);
        return {};
    }
};

struct KernelFeatures {
    using Answer = Features;
    static constexpr const cache::Lane& lane = lanes::names;
    static constexpr Reuse reuse = Reuse::long_term;
    std::optional<DeviceIndex> seen_on;
    auto operator<=>(const KernelFeatures&) const = default;
    static std::string topic() { return "features"; }
    Answer run(HostAccess& host) const;
};

struct System {
    using Answer = SystemSettings;
    static constexpr const cache::Lane& lane = lanes::names;
    auto operator<=>(const System&) const = default;
    static std::string topic() { return "system settings"; }
    static Answer run(HostAccess& host) {
        return host.has_netlink() ? netlink::query_system(host.rdma) : Answer();
    }
};

struct PortAttributes {
    using Answer = Port;
    static constexpr const cache::Lane& lane = lanes::attributes;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const PortAttributes&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "attributes"); }
    Answer run(HostAccess& host) const { return recall(host).value; }
    Timed<Port> recall(HostAccess& host) const;
};

struct ResourceSummary {
    using Answer = Counters;
    static constexpr const cache::Lane& lane = lanes::summaries;
    DeviceKey device;
    auto operator<=>(const ResourceSummary&) const = default;
    static std::string topic() { return "resource summary"; }
    Answer run(HostAccess& host) const {
        return host.has_netlink() ? netlink::query_summary(host.rdma, device.index) : Answer();
    }
};

struct ResourceMaxima {
    using Answer = Counters;
    static constexpr const cache::Lane& lane = lanes::summaries;
    static constexpr Reuse reuse = Reuse::long_term;  // they are fixed when the device is registered
    DeviceKey device;
    auto operator<=>(const ResourceMaxima&) const = default;
    static std::string topic() { return "resource maxima"; }
    Answer run(HostAccess& host) const {
        return host.has_netlink() ? netlink::query_maxima(host.rdma, device.index) : Answer();
    }
};

struct FrmrPools {
    using Answer = std::vector<FrmrPool>;
    static constexpr const cache::Lane& lane = lanes::names;
    DeviceKey device;
    auto operator<=>(const FrmrPools&) const = default;
    static std::string topic() { return "FRMR pools"; }
    Answer run(HostAccess& host) const { return netlink::query_frmr_pools(host.rdma, device.index); }
};

// Their names never change, so Reuse::long_term will do where their switches are not looked at.
// It is in the counters' lane because the kernel takes the lock that a stuck counter query holds.
template <Reuse HowLong>
struct OfferedCounters {
    using Answer = std::vector<OfferedCounter>;
    static constexpr const cache::Lane& lane = lanes::counters;
    static constexpr Reuse reuse = HowLong;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const OfferedCounters&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "counter names"); }
    Answer run(HostAccess& host) const {
        return netlink::query_offered_counters(host.rdma, {device.index, port});
    }
};

struct PortCounterMode {
    using Answer = CounterMode;
    static constexpr const cache::Lane& lane = lanes::modes;
    DeviceKey device;
    PortNumber port{};
    auto operator<=>(const PortCounterMode&) const = default;
    [[nodiscard]] std::string topic() const { return about_port(port, "counter mode"); }
    Answer run(HostAccess& host) const {
        return netlink::query_counter_mode(host.rdma, {device.index, port});
    }
};

}  // namespace rdmafs::query
