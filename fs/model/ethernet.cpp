#include <bit>

#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

std::optional<std::uint64_t> roce_mtu(std::optional<std::uint64_t> mtu, unsigned overhead) {
    constexpr std::uint64_t smallest = 256;
    constexpr std::uint64_t largest = 4096;
    return mtu && *mtu >= smallest + overhead
               ? std::optional(std::min(std::bit_floor(*mtu - overhead), largest))
               : std::nullopt;
}

class InterfaceStack {
public:
    InterfaceStack(std::span<const Interface> all, std::set<std::string> with_ports)
        : with_ports_(std::move(with_ports)) {
        for (const Interface& interface : all) {
            by_name_[interface.name] = by_index_[interface.index] = &interface;
            if (interface.bond) {
                members_[*interface.bond].push_back(interface.name);
            }
        }
    }

    // Down through VLANs, and from a bond to its members.
    [[nodiscard]] std::vector<std::string> physical_below(const std::string& name) const {
        if (!by_name_.contains(name)) {
            return {name};
        }
        constexpr int deepest = 8;
        const Interface* at = by_name_.at(name);
        for (int depth = 0; depth < deepest && at->parent && by_index_.contains(*at->parent); ++depth) {
            at = by_index_.at(*at->parent);
        }
        if (members_.contains(at->index)) {
            return members_.at(at->index);
        }
        // An adapter that bonds its ports in hardware has one RDMA port for all, which names one member.
        const auto has_another_port = [&](const std::string& member) {
            return member != at->name && with_ports_.contains(member);
        };
        return at->bond && std::ranges::none_of(members_.at(*at->bond), has_another_port)
                   ? members_.at(*at->bond)
                   : std::vector{at->name};
    }

private:
    std::set<std::string> with_ports_;
    std::map<std::string, const Interface*> by_name_;
    std::map<InterfaceIndex, const Interface*> by_index_;
    std::map<InterfaceIndex, std::vector<std::string>> members_;
};

PhysicalInterface physical_interface(const std::string& name, const PortInterface& own,
                                     const Sample& sample) {
    const auto& asked = found_or_empty(sample.ethernet, name);
    PhysicalInterface found = asked ? *asked : PhysicalInterface{name};
    // This much is known even while the interface does not answer.
    if (const auto carrier = std::ranges::find(own.carriers, name, &Carrier::name);
        carrier != own.carriers.end()) {
        found.totals.carrier_downs = carrier->times_down;
    }
    return found;
}

}  // namespace

std::vector<EthernetPort> ethernet_ports(const Sample& sample) {
    std::vector<std::pair<const DeviceSample*, const PortSample*>> ports;
    std::set<std::string> with_ports;
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            if (port.counts() && layer_of(device, port.number) == "Ethernet") {
                ports.emplace_back(&device, &port);
                with_ports.insert(port.link.or_empty().interface.value_or(PortInterface()).name);
            }
        }
    }
    const InterfaceStack stack(sample.interfaces.or_empty(), std::move(with_ports));
    std::vector<EthernetPort> rows;
    for (const auto& [device, port] : ports) {
        EthernetPort& row = rows.emplace_back(EthernetPort{&device->device, port->number});
        if (const auto& own = port->link.or_empty().interface) {
            row.mtu = own->mtu;
            row.roce_mtu = roce_mtu(row.mtu, drivers::traits_of(driver_of(*device)).mtu_overhead);
            for (const std::string& name : stack.physical_below(own->name)) {
                row.interfaces.push_back(physical_interface(name, *own, sample));
            }
        }
    }
    return rows;
}

std::vector<EthernetPort> ethernet(const Sample& sample) {
    std::vector<EthernetPort> rows = ethernet_ports(sample);
    const auto has_failed = [](const DeviceSample& device) { return device.failure != nullptr; };
    fail_unless(!rows.empty() || std::ranges::none_of(sample.devices, has_failed), sample);
    return rows;
}

}  // namespace rdmafs::model
