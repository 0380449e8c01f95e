#pragma once

#include "fs/state/view.hpp"
#include "netlink/features.hpp"
#include "netlink/statistics.hpp"

// The questions that netlink answers. Each is one cache entry, which serves every file made from it.
namespace rdmafs::source {

template <class Value>
struct Timed {
    Value value;
    TimePoint taken;
};

// Without those that the options exclude.
const std::vector<Device>& devices(View& view);
// Throws Error::device_removed().
const Device& device(View& view, DeviceIndex index);

const Features& features(View& view);
const SystemSettings& system(View& view);
const std::vector<Interface>& interfaces(View& view);

const Port& port(View& view, const Device& device, PortNumber number);
const Counters& summary(View& view, const Device& device);

// Nothing if the port has none, or netlink cannot carry them; then sysfs may still have them.
const Timed<std::optional<Counters>>& netlink_counters(View& view, const Device& device, PortNumber number);

// The slots' names never change, so Keep::long_term will do where their switches are not looked at.
std::span<const CounterSlot> counter_slots(View& view, const Device& device, PortNumber number, Keep keep);

const CounterMode& counter_mode(View& view, const Device& device, PortNumber number);
std::span<const QpCounter> qp_counters(View& view, const Device& device, PortNumber number);

template <class Object>
std::span<const Object> objects(View& view, const Device& device) {
    const bool object_ids = features(view).object_ids;
    return view.ask({&device, std::string(Object::kind.name) + " table", Lane::tables},
                    [&device, object_ids](Probe& probe) {
                        return netlink::query_objects<Object>(
                            probe.rdma, {.device = device.index,
                                         .ports = device.ports.value_or(std::vector<PortNumber>()),
                                         .object_ids = object_ids});
                    });
}

}  // namespace rdmafs::source
