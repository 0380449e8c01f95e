#pragma once

#include <mutex>

#include "fs/cache/shared_memory.hpp"
#include "netlink/devices.hpp"
#include "netlink/lists.hpp"

namespace rdmafs {

// Numbers the devices of a saved tree as the kernel would, anew each time that one appears. It survives a
// restart of the serving process. Any thread may call.
class SavedDevices {
public:
    std::vector<Device> number(const std::vector<std::string>& names) {
        const std::lock_guard lock(mutex_);
        std::vector<Device> devices;
        for (const std::string& name : names) {
            if (indexes_.find(key_from(name)) == nullptr) {
                indexes_[key_from(name)] = DeviceIndex{(*next_)++};
            }
            devices.push_back({indexes_[key_from(name)], name});
        }
        sort_by(devices, &Device::index);
        indexes_.sift([&](DeviceIndex index) {
            return std::ranges::binary_search(devices, index, {}, &Device::index);
        });
        return devices;
    }

private:
    std::mutex mutex_;
    SharedMap<DeviceIndex, 65536> indexes_;
    std::shared_ptr<std::uint32_t> next_ = map_shared<std::uint32_t>();
};

}  // namespace rdmafs
