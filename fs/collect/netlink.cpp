#include "fs/collect/netlink.hpp"

namespace rdmafs::query {

// When ib_core has been unloaded, so has every device.
Devices::Answer Devices::run(HostAccess& host) {
    Environment& environment = host.environment;
    std::vector<Device> all;
    tolerating({EPROTONOSUPPORT}, [&] {
        all = host.has_netlink() ? netlink::query_devices(host.rdma)
                                 : environment.saved_devices.number(environment.host.saved_devices());
    });
    std::erase_if(all, [&](const Device& device) { return !environment.settings.admits(device.name); });
    environment.pma.keep_only(all);
    if (all.empty()) {
        host.rdma.close();  // ib_core is likely to be unloaded next
    }
    return all;
}

// Without devices every table is empty, so each may as well be there.
KernelFeatures::Answer KernelFeatures::run(HostAccess& host) const {
    Features features{.qps = true, .basic_objects = true};  // which every kernel has
    if (host.has_netlink() &&
        !tolerating({EPROTONOSUPPORT}, [&] { features = netlink::probe_features(host.rdma, seen_on); })) {
        features.contexts = features.srqs = features.statistics = features.mr_statistics = true;
    }
    return features;
}

Timed<Port> PortAttributes::recall(HostAccess& host) const {
    if (!host.has_netlink()) {
        return {{}, host.environment.now()};
    }
    return host.recall(host.environment.ports, device, topic(), [&](bool) {
        return netlink::query_port(host.rdma, {device.index, port});
    });
}

}  // namespace rdmafs::query
