#include "fs/history/samples.hpp"

#include <set>

namespace rdmafs {

DevicePast& Samples::add_device(const std::string& name) {
    const DeviceSerial serial{++*serials_};
    DevicePast& past = devices_[raw(serial)];
    past.serial = serial;
    past.name.assign(name);
    return past;
}

DevicePast& Samples::of(const Device& device) {
    DevicePast* found = by_index_[device.index];
    if (found == nullptr || found->index != device.index) {
        DevicePast* namesake = nullptr;
        found = nullptr;
        devices_.sift([&](DevicePast& past) {
            found = past.index == device.index ? &past : found;
            const bool alike =
                past.name.view() == device.name && (!past.guid || past.guid == device.node_guid);
            namesake = alike ? &past : namesake;
            return true;
        });
        if (found == nullptr && namesake != nullptr && namesake->index > device.index) {
            throw Error::device_removed();
        }
        if (found == nullptr && namesake != nullptr) {
            // Its counters have started again.
            counters_.sift([&](const CounterPast& counter) { return counter.device != namesake->serial; });
            found = namesake;
        }
        found = by_index_[device.index] = found != nullptr ? found : &add_device(device.name);
        found->index = device.index;
        found->guid = device.node_guid;
    }
    if (found->name.view() != device.name) {
        found->name.assign(device.name);
    }
    return *found;
}

DevicePast& Samples::named(const std::string& name) {
    DevicePast* found = nullptr;
    devices_.sift([&](DevicePast& past) {
        found = past.name.view() == name ? &past : found;
        return true;
    });
    return found != nullptr ? *found : add_device(name);
}

PortPast& Samples::port_of(DeviceSerial device, PortNumber port) {
    PortPast& past = ports_[key_from(device, port)];
    past.device = device;
    return past;
}

PortPast& Samples::of(const Device& device, PortNumber port) {
    return port_of(of(device).serial, port);
}

CounterPast& Samples::of(const Device& device, std::optional<PortNumber> port, std::string_view counter) {
    const DeviceSerial serial = of(device).serial;
    CounterPast& past = counters_[key_from(serial, port, counter)];
    past.device = serial;
    return past;
}

void Samples::forget_unless(const std::vector<Device>& present,
                            const std::function<bool(const DevicePast&)>& is_missed) {
    std::set<DeviceSerial> forgotten;
    const auto is_present = [&](const DevicePast& past) {
        return past.index && std::ranges::binary_search(present, *past.index, {}, &Device::index);
    };
    devices_.sift([&](const DevicePast& past) {
        if (is_present(past) || is_missed(past)) {
            return true;
        }
        forgotten.insert(past.serial);
        return false;
    });
    if (!forgotten.empty()) {
        by_index_.clear();
        ports_.sift([&](const PortPast& past) { return !forgotten.contains(past.device); });
        counters_.sift([&](const CounterPast& past) { return !forgotten.contains(past.device); });
    }
}

void add_sample(CounterPast& past, const drivers::Meaning& meaning, std::uint64_t value, TimePoint taken,
                Duration window) {
    if (past.value && taken <= past.taken) {
        return;
    }
    if (const auto amount = past.value ? drivers::rise(meaning, *past.value, value) : std::nullopt;
        amount > 0U) {
        past.growth.add({past.taken, taken, amount.value_or(0)}, window);
        past.last_rise = std::chrono::system_clock::now();
    }
    past.compared = past.value.has_value();
    past.value = value;
    past.taken = taken;
}

}  // namespace rdmafs
