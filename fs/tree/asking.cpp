#include "fs/tree/asking.hpp"

#include "fs/collect/counters.hpp"
#include "fs/collect/identity.hpp"
#include "fs/collect/objects.hpp"

namespace rdmafs::ask {

const std::vector<Device>& devices(Request& request) {
    return request.ask(query::Devices{});
}

const Device& device(Request& request, DeviceIndex index) {
    const std::vector<Device>& all = devices(request);
    const auto found = std::ranges::lower_bound(all, index, {}, &Device::index);
    if (found == all.end() || found->index != index) {
        throw Error::device_removed();
    }
    return *found;
}

const Features& features(Request& request) {
    for (const Device& device : devices(request)) {
        try {
            return request.ask(query::KernelFeatures{device.index});
        } catch (const Error& error) {
            if (!error.is_removal()) {
                throw;
            }
        }
    }
    return request.ask(query::KernelFeatures{});
}

std::vector<PortNumber> ports(Request& request, const Device& device) {
    if (device.ports) {
        return *device.ports;
    }
    const auto& saved = sysfs_directory(request, &device, "ports");
    return saved ? query::ports_among(std::vector<FileInfo>(saved->begin(), saved->end()))
                 : std::vector<PortNumber>();
}

namespace {

std::optional<DeviceKey> key_of(const Device* device) {
    return device != nullptr ? std::optional<DeviceKey>(*device) : std::nullopt;
}

const Contents& contents(Request& request, const Device* device, const std::string& path) {
    const std::string_view directory = last_component(parent_path(path));
    if (device != nullptr && directory.find("counters") != std::string_view::npos) {
        return request.ask(query::CounterFile{*device, path});
    }
    if (path.ends_with("/link_layer") || directory == "gids" ||
        path.find("/gid_attrs/") != std::string::npos) {
        return request.ask(query::SysfsFile<lanes::names>{key_of(device), path});
    }
    return request.ask(query::SysfsFile<lanes::attributes>{key_of(device), path});
}

}  // namespace

const std::optional<std::vector<SysfsEntry>>& sysfs_directory(Request& request, const Device* device,
                                                              const std::string& path) {
    return request.ask(query::SysfsDirectory{key_of(device), path});
}

const SysfsEntry* sysfs_entry(Request& request, const Device* device, const std::string& path) {
    const auto& entries = sysfs_directory(request, device, std::string(parent_path(path)));
    if (!entries) {
        return nullptr;
    }
    const std::string_view name = last_component(path);
    const auto found =
        std::ranges::partition_point(*entries, [&](const auto& entry) { return entry.name < name; });
    return found != entries->end() && found->name == name ? &*found : nullptr;
}

const std::string& sysfs_file(Request& request, const Device* device, const std::string& path) {
    const Contents& file = contents(request, device, path);
    if (file.refusal != 0) {
        throw Error::system(file.refusal, path);
    }
    return file.bytes;
}

const std::optional<Counters>& netlink_counters(Request& request, const Device& device, PortNumber port) {
    static const std::optional<Counters> none;
    return features(request).statistics ? request.ask(query::PortCounters{device, port}) : none;
}

std::span<const QpCounter> qp_counters(Request& request, const Device& device, PortNumber port) {
    if (request.ask(query::PortCounterMode{device, port}).mode == BindingMode::none) {
        return {};
    }
    return request.ask(query::QpCounters{device, port});
}

}  // namespace rdmafs::ask
