#include "fs/state/source/netlink.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmafs::source {
namespace {

std::string about_port(PortNumber number, std::string_view topic) {
    return std::string("port ").append(std::to_string(raw(number))).append(" ").append(topic);
}

// Netlink says EINVAL both for a port without counters and for a driver that failed.
bool has_counters(Probe& probe, const Device& device, PortNumber number) {
    bool in_sysfs = false;
    probe.in_directory_of(device, [&](const std::string& directory) {
        in_sysfs =
            probe.environment.host.sysfs->list(fmt::format("{}/ports/{}/hw_counters", directory, raw(number)))
                .has_value();
    });
    return in_sysfs || !netlink::query_counter_slots(probe.rdma, {device.index, number}).empty();
}

std::optional<Counters> query_counters_if_any(Probe& probe, const Device& device, PortNumber number) {
    try {
        return netlink::query_port_counters(probe.rdma, {device.index, number});
    } catch (const Error& error) {
        if (error.code() == EINVAL && has_counters(probe, device, number)) {
            throw Error(EINVAL, "the driver failed to read them");
        }
        if (error.code() != EINVAL && error.code() != EMSGSIZE) {
            throw;
        }
        return std::nullopt;
    }
}

}  // namespace

const std::vector<Device>& devices(View& view) {
    return view.ask({nullptr, "device list"}, [](Probe& probe) {
        try {
            std::vector<Device> all = netlink::query_devices(probe.rdma);
            std::erase_if(
                all, [&](const Device& device) { return !probe.environment.settings.admits(device.name); });
            return all;
        } catch (const Error& error) {
            if (error.code() != EPROTONOSUPPORT) {
                throw;
            }
            return std::vector<Device>();  // ib_core has been unloaded, and every device with it
        }
    });
}

const Device& device(View& view, DeviceIndex index) {
    const std::vector<Device>& all = devices(view);
    const auto found =
        std::partition_point(all.begin(), all.end(), [index](const Device& d) { return d.index < index; });
    if (found == all.end() || found->index != index) {
        throw Error::device_removed();
    }
    return *found;
}

const Features& features(View& view) {
    for (const Device& device : devices(view)) {
        try {
            return view.ask(
                {nullptr, "features, seen on device " + std::to_string(raw(device.index)), Lane::names,
                 Keep::long_term},
                [&device](Probe& probe) { return netlink::probe_features(probe.rdma, device.index); });
        } catch (const Error& error) {
            if (!error.is_removal()) {
                throw;
            }
        }
    }
    return view.ask({nullptr, "features", Lane::names, Keep::long_term},
                    [](Probe& probe) { return netlink::probe_features(probe.rdma, std::nullopt); });
}

const SystemSettings& system(View& view) {
    return view.ask({nullptr, "system settings"},
                    [](Probe& probe) { return netlink::query_system(probe.rdma); });
}

const std::vector<Interface>& interfaces(View& view) {
    return view.ask({nullptr, "network interfaces", Lane::interfaces},
                    [](Probe& probe) { return probe.environment.host.interfaces(); });
}

const Port& port(View& view, const Device& device, PortNumber number) {
    return view.ask(
        {&device, about_port(number, "attributes"), Lane::attributes},
        [id = PortId{device.index, number}](Probe& probe) { return netlink::query_port(probe.rdma, id); });
}

const Counters& summary(View& view, const Device& device) {
    return view.ask({&device, "resource summary"},
                    [&device](Probe& probe) { return netlink::query_summary(probe.rdma, device.index); });
}

const Timed<std::optional<Counters>>& netlink_counters(View& view, const Device& device, PortNumber number) {
    static const Timed<std::optional<Counters>> none;
    if (!features(view).statistics) {
        return none;
    }
    return view.ask({&device, about_port(number, "hw_counters"), Lane::counters},
                    [&device, number](Probe& probe) {
                        return Timed<std::optional<Counters>>{query_counters_if_any(probe, device, number),
                                                              probe.environment.now()};
                    });
}

// In the counters' lane: the kernel takes the lock that a stuck counter query holds.
std::span<const CounterSlot> counter_slots(View& view, const Device& device, PortNumber number, Keep keep) {
    if (!features(view).statistics) {
        return {};
    }
    return view.ask(
        {&device, about_port(number, keep == Keep::long_term ? "counter names" : "optional counters"),
         Lane::counters, keep},
        [id = PortId{device.index, number}](Probe& probe) {
            return netlink::query_counter_slots(probe.rdma, id);
        });
}

const CounterMode& counter_mode(View& view, const Device& device, PortNumber number) {
    return view.ask({&device, about_port(number, "counter mode"), Lane::modes},
                    [id = PortId{device.index, number}](Probe& probe) {
                        return netlink::query_counter_mode(probe.rdma, id);
                    });
}

std::span<const QpCounter> qp_counters(View& view, const Device& device, PortNumber number) {
    if (counter_mode(view, device, number).mode == BindingMode::none) {
        return {};
    }
    return view.ask({&device, about_port(number, "QP counters"), Lane::tables},
                    [id = PortId{device.index, number}](Probe& probe) {
                        return netlink::query_qp_counters(probe.rdma, id);
                    });
}

}  // namespace rdmafs::source
