#include "fs/model/inventory.hpp"

namespace rdmafs::model {

Counters object_counts(const DeviceSample& device) {
    Counters counts = device.summary.or_empty();
    bool is_whole = true;
    CountedKinds::each([&]<class Object>() {
        const auto& table = ObjectLists::of<Object>(device.objects);
        is_whole &= !table.error;
        if (table && !device.summary.was_asked()) {
            counts.push_back({std::string(Object::kind.name), table->size()});
        }
    });
    return is_whole || device.summary ? counts : Counters();
}

std::vector<DeviceSummary> summaries(const Sample& sample) {
    return list_of(sample.devices, [&](const DeviceSample& device) {
        fail_unless(!sample.need.device, sample);
        return DeviceSummary{&device.device, object_counts(device), &device.maxima.or_empty()};
    });
}

text::NetdevFinder netdevs(const Sample& sample) {
    text::NetdevFinder finder(sample.interfaces.or_empty());
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            if (const auto interface = port.link.or_empty().attributes.netdev_index) {
                finder.add_port({device.device.index, port.number}, *interface);
            }
        }
    }
    return finder;
}

}  // namespace rdmafs::model
