#pragma once

#include "fs/model/health/node_facts.hpp"

namespace rdmafs::rules {

struct PhysicalPort {
    // Which of its card's ports it is, by function and port. A card's second port is often used for something
    // else than its first, or for nothing.
    using Position = std::pair<unsigned, unsigned>;
    static constexpr Position first{0, 1};

    const DeviceFacts* device;
    const PortFacts* port;
    bool serves_gpu = false;

    [[nodiscard]] bool is_up() const { return is_active(port->past.state); }
    [[nodiscard]] std::optional<double> rate() const { return is_up() ? port->past.rate : std::nullopt; }
    [[nodiscard]] std::optional<double> mtu() const;
    // The planes of one adapter all have the same purpose.
    [[nodiscard]] Position position() const;
    [[nodiscard]] Finding finding(Severity severity, const char* check, std::string found,
                                  std::string expected) const {
        return finding_on(*device, port->number,
                          {severity, {}, {}, check, std::move(found), std::move(expected)});
    }
};

// Physical ports that have the same purpose, and so should be alike.
using LikePorts = std::vector<PhysicalPort>;

std::vector<LikePorts> like_ports(const NodeFacts& node);

std::size_t gpus_beside(const PciPlace& place, const NodeFacts& node);

enum class Odd {
    lower,
    lower_even_of_two,  // also against one other card's port, or against half of the GPUs' rails
    different,
};

// Nothing for a port that takes no part.
using Measure = std::function<std::optional<double>(const PhysicalPort&)>;

// For each port that stands out from most of the group, and from most of the others in its position, the
// value that is usual among those.
std::vector<std::optional<double>> compare_siblings(const LikePorts& group, Odd odd, const Measure& measure);

}  // namespace rdmafs::rules
