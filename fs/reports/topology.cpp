#include "fs/reports/topology.hpp"

#include <algorithm>

#include "fs/queries/identity.hpp"
#include "fs/reports/facts.hpp"

namespace rdmafs::report {
namespace {

// A virtual function lies beside its physical one.
std::optional<std::string> physical_directory(const query::Identity::Answer& identity) {
    return identity.function_directory && identity.physical_function
               ? join_path(parent_path(*identity.function_directory), *identity.physical_function)
               : identity.function_directory;
}

GpuPath path_between(const PciPlace& adapter, std::optional<std::uint64_t> numa_node,
                     const query::PciFunctions::Gpu& gpu) {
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

void add_nearest_gpus(Request& request, Topology& row, const PciPlace& place) {
    for (const query::PciFunctions::Gpu& gpu : request.ask(query::PciFunctions{}).gpus) {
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
    std::ranges::sort(row.gpus);
}

}  // namespace

const query::PathToRoot::Answer* path_to_root(Request& request, const Device& device) {
    const auto directory = physical_directory(request.ask(query::Identity{device}));
    return directory ? &request.ask(query::PathToRoot{*directory}) : nullptr;
}

std::vector<Topology> topology(Request& request) {
    std::vector<Topology> found;
    request.each(devices(request), [&](const Device& device) {
        Topology& row = found.emplace_back(Topology{&device});
        request.attempt([&] {
            const query::Identity::Answer& identity = request.ask(query::Identity{device});
            row.pci_address = identity.pci_address;
            row.numa_node = request.ask(query::NumaNode{device, identity.function_directory});
            if (const auto* answer = path_to_root(request, device)) {
                row.cpus = answer->cpus;
                row.path = answer->path;
                if (!answer->is_hidden) {
                    add_nearest_gpus(request, row, PciPlace::of(physical_directory(identity).value_or("")));
                }
            }
        });
    });
    return found;
}

}  // namespace rdmafs::report
