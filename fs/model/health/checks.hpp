#pragma once

#include "fs/model/health/like_ports.hpp"

// The parts of judge(). Each adds its findings.
namespace rdmafs::rules {

// A port's state, rate, flaps, address, MTU and bond.
void check_links(Findings& findings, const LikePorts& group, const NodeFacts& node);

// No job uses these, so each is held only against its own past.
void check_management_port(Findings& findings, const PhysicalPort& port);

void check_pcie_links(Findings& findings, const LikePorts& group);

// What the PCI tree tells of adapters that have no RDMA device: no_driver, no_device and no_adapter.
void check_cards(Findings& findings, const NodeFacts& node);

// Judges cables, cards and slots by what was last read of them. It also names the cable in those of the
// findings so far that blame one.
void check_physical(Findings& findings, const NodeFacts& node);

}  // namespace rdmafs::rules
