#include "fs/model/health/like_ports.hpp"

#include <set>

namespace rdmafs::rules {
namespace {

// Without it, a GPU on its switch would lack a card.
bool is_needed_by_gpu(const DeviceFacts& device, const NodeFacts& node) {
    std::set<std::string> cards;
    for (const PciFunction& function : node.functions) {
        if (function.is_adapter() && function.place.shares_switch_with(device.place)) {
            cards.insert(card_at(function.address()));
        }
    }
    return !cards.empty() && cards.size() <= gpus_beside(device.place, node);
}

std::string card_of(const PhysicalPort& port) {
    const Adapter& adapter = port.device->adapter;
    return adapter.pci_address ? card_at(*adapter.pci_address) : adapter.device->name;
}

// A fault changes a port's rate or its MTU. A card that differs in both was set up for another network,
// unless a GPU depends on it.
LikePorts take_other_network(LikePorts& group, const NodeFacts& node) {
    const auto rates = compare_siblings(group, Odd::different, &PhysicalPort::rate);
    const auto mtus = compare_siblings(group, Odd::different, &PhysicalPort::mtu);
    const auto slower = compare_siblings(group, Odd::lower_even_of_two, &PhysicalPort::rate);
    const auto smaller = compare_siblings(group, Odd::lower_even_of_two, &PhysicalPort::mtu);
    std::set<std::string> cards;
    for (std::size_t at = 0; at < group.size(); ++at) {
        if ((rates[at] || slower[at]) && (mtus[at] || smaller[at]) &&
            !is_needed_by_gpu(*group[at].device, node)) {
            cards.insert(card_of(group[at]));
        }
    }
    const auto others = std::ranges::stable_partition(
        group, [&](const PhysicalPort& each) { return !cards.contains(card_of(each)); });
    LikePorts taken(others.begin(), others.end());
    group.erase(others.begin(), others.end());
    return taken;
}

}  // namespace

std::size_t gpus_beside(const PciPlace& place, const NodeFacts& node) {
    return static_cast<std::size_t>(std::ranges::count_if(node.functions, [&](const PciFunction& function) {
        return function.kind == PciFunction::Kind::gpu && function.place.shares_switch_with(place);
    }));
}

std::optional<double> PhysicalPort::mtu() const {
    return is_up() && port->interface && port->interface->mtu
               ? std::optional(static_cast<double>(*port->interface->mtu))
               : std::nullopt;
}

PhysicalPort::Position PhysicalPort::position() const {
    const auto& address = device->adapter.pci_address;
    return {address ? static_cast<unsigned>(address->back() - '0') : 0,
            port->is_plane ? 1 : raw(port->number)};
}

std::vector<LikePorts> like_ports(const NodeFacts& node) {
    using Name = std::optional<std::string>;
    std::map<std::tuple<Name, Name, Name, bool>, LikePorts> by_purpose;
    for (const DeviceFacts& device : node.devices) {
        const bool serves_gpu = device.adapter.role == Role::pf && gpus_beside(device.place, node) > 0;
        for (const PortFacts& port : device.ports) {
            if (device.adapter.role == Role::pf && port.past.state) {
                by_purpose[{device.adapter.driver, device.adapter.board, port.link.layer, serves_gpu}]
                    .push_back({&device, &port, serves_gpu});
            }
        }
    }
    std::vector<LikePorts> groups;
    for (auto& [purpose, group] : by_purpose) {
        if (LikePorts others = take_other_network(group, node); !others.empty()) {
            groups.push_back(std::move(others));
        }
        groups.push_back(std::move(group));
    }
    return groups;
}

}  // namespace rdmafs::rules
