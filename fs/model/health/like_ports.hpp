#pragma once

#include "fs/model/health/node_facts.hpp"
#include "fs/model/health/siblings.hpp"

namespace rdmafs::rules {

struct PhysicalPort {
    const DeviceFacts* device;
    const PortFacts* port;
    bool serves_gpu = false;

    [[nodiscard]] bool is_up() const { return is_active(port->past.state); }
    [[nodiscard]] std::optional<double> rate() const { return is_up() ? port->past.rate : std::nullopt; }
    [[nodiscard]] std::optional<double> mtu() const;
    // Which of its card's ports it is. The planes of one adapter all have the same job.
    [[nodiscard]] Sibling::Position position() const;
    [[nodiscard]] Finding finding(Severity severity, const char* check, std::string found,
                                  std::string expected) const {
        return finding_on(*device, port->number,
                          {severity, {}, {}, check, std::move(found), std::move(expected)});
    }
};

// Physical ports that have the same job, and so should be alike.
using LikePorts = std::vector<PhysicalPort>;

std::vector<LikePorts> like_ports(const NodeFacts& node);

template <class Measure>
std::vector<std::optional<double>> compare_siblings(const LikePorts& group, Odd odd, const Measure& measure) {
    const auto as_sibling = [&](const PhysicalPort& each) {
        return Sibling{std::invoke(measure, each), each.position(),
                       each.device->adapter.pci_address.has_value(), each.serves_gpu};
    };
    return odd_ones(list_of(group, as_sibling), odd);
}

}  // namespace rdmafs::rules
