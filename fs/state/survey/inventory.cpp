#include "fs/state/survey/inventory.hpp"

namespace rdmafs::survey {

void each_device(View& view, std::optional<DeviceIndex> only,
                 const std::function<void(const Device&)>& visit) {
    if (only) {
        visit(source::device(view, *only));
        return;
    }
    Tally tally;
    bool any_read = false;
    view.each(source::devices(view),
              [&](const Device& device) { any_read |= tally.attempt([&] { visit(device); }); });
    tally.fail_unless(any_read);
}

// A device is left out whole if one of its ports fails, so that what is shown of it is complete.
template <>
Inventory<QpCounter> inventory(View& view, std::optional<DeviceIndex> only) {
    Inventory<QpCounter> found;
    each_device(view, only, [&](const Device& device) {
        Inventory<QpCounter> ports;
        view.each(source::ports(view, device), [&](PortNumber port) {
            ports.push_back({&device, source::qp_counters(view, device, port)});
        });
        found.insert(found.end(), ports.begin(), ports.end());
    });
    return found;
}

std::vector<DeviceSummary> summaries(View& view, std::optional<DeviceIndex> only) {
    std::vector<DeviceSummary> found;
    each_device(view, only, [&](const Device& device) {
        found.push_back({&device, &source::summary(view, device)});
    });
    return found;
}

std::vector<DeviceHoldings> holdings(View& view) {
    const Features& features = source::features(view);
    std::vector<DeviceHoldings> found;
    each_device(view, std::nullopt, [&](const Device& device) {
        DeviceHoldings on{&device};
        Tally tally;
        const auto read = [&]<class Object>(std::optional<std::span<const Object>>& objects) {
            return [&] {
                if (features.*Object::kind.served_if) {
                    tally.attempt([&] { objects = source::objects<Object>(view, device); });
                }
            };
        };
        view.together(read(on.qps), read(on.cqs), read(on.mrs), read(on.cm_ids), read(on.contexts));
        tally.fail_unless(on.qps || on.cqs || on.mrs || on.cm_ids);
        found.push_back(on);
    });
    return found;
}

text::NetdevFinder netdevs(View& view) {
    text::NetdevFinder finder;
    Tally ignored;
    ignored.attempt([&] { finder = text::NetdevFinder(source::interfaces(view)); });
    if (finder.needs_ports()) {
        view.each(source::devices(view), [&](const Device& device) {
            view.each(source::ports(view, device), [&](PortNumber port) {
                ignored.attempt([&] {
                    if (const auto interface = source::port(view, device, port).netdev_index) {
                        finder.add_port({device.index, port}, *interface);
                    }
                });
            });
        });
    }
    return finder;
}

}  // namespace rdmafs::survey
