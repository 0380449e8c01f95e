#include "formatters/paths.hpp"
#include "fs/model/rows.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::model {
namespace {

GpuPath path_between(const PciPlace& adapter, std::optional<std::uint64_t> numa_node,
                     const PciFunction& gpu) {
    if (adapter.host_bridge != gpu.place.host_bridge) {
        return numa_node == gpu.numa_node ? GpuPath::node : GpuPath::sys;
    }
    const auto [ours, theirs] = std::ranges::mismatch(adapter.addresses, gpu.place.addresses);
    if (ours == adapter.addresses.begin()) {
        return GpuPath::phb;
    }
    // On one switch, each has only its downstream port and itself left.
    return adapter.addresses.end() - ours <= 2 && gpu.place.addresses.end() - theirs <= 2 ? GpuPath::pix
                                                                                          : GpuPath::pxb;
}

void add_nearest_gpus(const Sample& sample, Topology& row, const PciPlace& place) {
    for (const PciFunction& gpu : sample.pci.or_empty()) {
        if (gpu.kind != PciFunction::Kind::gpu) {
            continue;
        }
        if (place.host_bridge != gpu.place.host_bridge && !(row.numa_node && gpu.numa_node)) {
            continue;  // it may be on either socket
        }
        const GpuPath path = path_between(place, row.numa_node, gpu);
        if (!row.gpu_path || path < *row.gpu_path) {
            row.gpu_path = path;
            row.gpus.clear();
        }
        if (path == row.gpu_path) {
            row.gpus.push_back(gpu.place.addresses.back());
        }
    }
    sort_by(row.gpus);
    row.gpus.erase(std::ranges::unique(row.gpus).begin(), row.gpus.end());
}

// Only firmware knows which Data Direct function is whose. But both bear their card's serial number; and
// where that cannot be read, a socket's cards and functions are taken to be in the same order.
const PciFunction* data_direct_of(const Sample& sample, const PciPlace& place) {
    const std::vector<PciFunction>& all = sample.pci.or_empty();
    const auto own = std::ranges::find(all, place, &PciFunction::place);
    if (own == all.end() || !place.is_behind_switch()) {
        return nullptr;
    }
    const auto serial_of = [&](const PciFunction& function) {
        return found_or_empty(sample.card_data, function.address()).or_empty().serial_number;
    };
    std::map<std::string, const PciFunction*> unpaired;
    std::set<std::string> cards;
    for (const PciFunction& each : all) {
        const bool can_compare =
            each.kind == PciFunction::Kind::data_direct && serial_of(each) && serial_of(*own);
        if (can_compare && serial_of(each) == serial_of(*own)) {
            return &each;
        }
        if (each.numa_node == own->numa_node && each.kind == PciFunction::Kind::data_direct && !can_compare) {
            unpaired.emplace(each.address(), &each);
        } else if (each.numa_node == own->numa_node && each.model == own->model &&
                   each.place.is_behind_switch()) {
            cards.insert(card_at(each.address()));
        }
    }
    return unpaired.size() == cards.size()
               ? std::next(unpaired.begin(),
                           std::distance(cards.begin(), cards.find(card_at(own->address()))))
                     ->second
               : nullptr;
}

}  // namespace

std::string physical_directory(const Identity& identity) {
    return identity.function_directory && identity.physical_function
               ? join_path(parent_path(*identity.function_directory), *identity.physical_function)
               : identity.function_directory.value_or("");
}

std::vector<Topology> topology(const Sample& sample) {
    std::vector<Topology> rows;
    for (const DeviceSample& device : sample.devices) {
        const Placement& placement = device.placement.or_empty();
        Topology& row = rows.emplace_back(Topology{&device.device, device.identity.or_empty().pci_address,
                                                   placement.numa_node, placement.cpus, placement.path});
        if (!placement.is_hidden) {
            const PciPlace place = PciPlace::of(physical_directory(device.identity.or_empty()));
            add_nearest_gpus(sample, row, place);
            if (const PciFunction* second_way = data_direct_of(sample, place)) {
                add_nearest_gpus(sample, row, second_way->place);
            }
        }
    }
    return rows;
}

}  // namespace rdmafs::model
