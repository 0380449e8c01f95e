#include "fs/reports/inventory.hpp"

namespace rdmafs::report {

void each_device(Request& request, std::optional<DeviceIndex> only,
                 const std::function<void(const Device&)>& visit) {
    if (only) {
        visit(device(request, *only));
        return;
    }
    bool any_read = devices(request).empty();
    request.each(devices(request),
                 [&](const Device& each) { any_read |= request.attempt([&] { visit(each); }); });
    request.fail_unless(any_read);
}

// A device is left out whole if one of its ports fails, so that what is shown of it is complete.
template <>
Inventory<QpCounter> inventory(Request& request, std::optional<DeviceIndex> only) {
    Inventory<QpCounter> found;
    each_device(request, only, [&](const Device& device) {
        Inventory<QpCounter> of_ports;
        request.each(ports(request, device), [&](PortNumber port) {
            of_ports.push_back({&device, qp_counters(request, device, port)});
        });
        found.insert(found.end(), of_ports.begin(), of_ports.end());
    });
    return found;
}

Counters object_counts(Request& request, const Device& device) {
    if (!request.context.settings.cgroup) {
        return request.ask(query::ResourceSummary{device});
    }
    Counters counts;
    const auto counters = KindList<Pd, Cq, Qp, CmId, Mr, Context, Srq>::map([&]<class Object>() {
        return std::function<void()>([&] {
            if (features(request).*Object::kind.served_if) {
                counts.push_back({std::string(Object::kind.name),
                                  request.ask(objects_on<Object>(request, device)).size()});
            }
        });
    });
    request.each(counters, [](const auto& count) { count(); });
    return counts;
}

std::vector<DeviceSummary> summaries(Request& request, std::optional<DeviceIndex> only) {
    static const Counters unknown;
    std::vector<DeviceSummary> found;
    const auto fill = [&](DeviceSummary& summary) {
        summary.counts = object_counts(request, *summary.device);
        summary.maxima = &request.ask(query::ResourceMaxima{*summary.device});
    };
    if (only) {
        found.push_back({&device(request, *only), {}, &unknown});
        fill(found.back());
        return found;
    }
    request.each(devices(request), [&](const Device& device) {
        found.push_back({&device, {}, &unknown});
        request.attempt([&] { fill(found.back()); });
    });
    return found;
}

Inventory<FrmrPool> frmr_pools(Request& request, std::optional<DeviceIndex> only) {
    Inventory<FrmrPool> found;
    each_device(request, only, [&](const Device& device) {
        found.push_back({&device, request.ask(query::FrmrPools{device})});
    });
    return found;
}

text::NetdevFinder netdevs(Request& request) {
    text::NetdevFinder finder;
    request.attempt([&] { finder = text::NetdevFinder(request.ask(query::Interfaces{})); });
    if (finder.needs_ports()) {
        each_port(request, [&](const Device& device, PortNumber port) {
            if (const auto interface = request.ask(query::PortAttributes{device, port}).netdev_index) {
                finder.add_port({device.index, port}, *interface);
            }
        });
    }
    return finder;
}

const Processes& processes(Request& request, std::set<ThreadId> threads, ProcessDetail detail) {
    static const Processes unknown;
    const Processes* found = &unknown;
    if (!threads.empty()) {
        request.attempt([&] { found = &request.ask(query::Owners{std::move(threads), detail}); });
    }
    return *found;
}

}  // namespace rdmafs::report
