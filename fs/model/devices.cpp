#include "fs/model/devices.hpp"

namespace rdmafs::model {
namespace {

// A PCI address stands for a physical function that has no RDMA device in the tree.
std::optional<std::string> parent_of(const DeviceSample& device,
                                     const std::map<std::string, std::string>& physical_functions) {
    const Identity& identity = *device.identity;
    if (device.role == Role::software) {
        return identity.lower_interface || device.ports.empty()
                   ? identity.lower_interface
                   : device.ports.front().link.or_empty().attributes.netdev;
    }
    const auto& address = device.role == Role::vf ? identity.physical_function : identity.pci_address;
    if (device.device.parent_name || device.role == Role::pf || device.role == Role::management || !address) {
        return device.device.parent_name;
    }
    const auto parent = physical_functions.find(*address);
    return parent != physical_functions.end() ? parent->second : *address;
}

}  // namespace

const drivers::Driver& driver_of(const DeviceSample& device) {
    return drivers::named(device.identity.or_empty().driver);
}

const std::optional<std::string>& layer_of(const DeviceSample& device, PortNumber port) {
    return found_or_empty(device.identity.or_empty().layers, port);
}

Fabric fabric_of(const DeviceSample& device, PortNumber port) {
    const auto& layer = layer_of(device, port);
    if (layer != "Ethernet") {
        return layer == "InfiniBand" ? Fabric::infiniband : Fabric::unknown;
    }
    const auto type = device.device.node_type ? device.device.node_type : device.identity->node_type;
    return type == NodeType::rnic ? Fabric::iwarp : Fabric::roce;
}

std::optional<Guid> node_guid_of(const DeviceSample& device) {
    return device.device.node_guid ? device.device.node_guid : device.identity.or_empty().node_guid;
}

Adapter adapter_of(const DeviceSample& device) {
    const Identity& identity = device.identity.or_empty();
    Adapter adapter{
        .device = &device.device,
        .role = device.role,
        .driver = identity.bound_driver || identity.driver.empty() ? identity.bound_driver : identity.driver,
        .board = identity.board,
        .firmware = device.device.firmware ? device.device.firmware : identity.firmware,
        .pci_address = identity.pci_address};
    if (device.identity) {
        adapter.ports = identity.lost_its_ports ? 0 : device.ports.size();
    }
    return adapter;
}

std::vector<Adapter> adapters(const Sample& sample) {
    std::map<std::string, std::string> physical_functions;
    for (const DeviceSample& device : sample.devices) {
        if (device.role == Role::pf) {
            physical_functions.emplace(device.identity.or_empty().pci_address.value_or(""),
                                       device.device.name);
        }
    }
    std::vector<Adapter> rows;
    for (const DeviceSample& device : sample.devices) {
        Adapter& row = rows.emplace_back(adapter_of(device));
        row.firmware = row.firmware == "" ? std::nullopt : row.firmware;
        row.parent = device.identity ? parent_of(device, physical_functions) : std::nullopt;
    }
    return rows;
}

std::optional<int> errno_of(const DeviceSample& device) {
    if (device.identity && (device.ports.empty() || device.identity->lost_its_ports)) {
        return ENODEV;
    }
    return device.failure       ? device.failure->code()
           : device.has_stalled ? std::optional(ETIMEDOUT)
                                : std::nullopt;
}

std::vector<Gap> gaps(const Sample& sample, const std::string& table) {
    std::vector<Gap> found;
    for (const DeviceSample& device : sample.devices) {
        if (device.failure) {
            found.push_back({table, device.device.name, device.failure->code()});
        }
    }
    if (sample.failure) {
        found.push_back({table, std::nullopt, sample.failure->code()});
    }
    return found;
}

void fail_unless(bool something_was_read, const Sample& sample) {
    if (something_was_read) {
        return;
    }
    for (const DeviceSample& device : sample.devices) {
        if (device.failure) {
            throw Error(*device.failure);
        }
    }
    if (sample.failure) {
        throw Error(*sample.failure);
    }
}

}  // namespace rdmafs::model
