#pragma once

#include "fs/host/demo/demo.hpp"

// Ways to make the demo's kernel large, old or odd.
namespace rdmafs::scenario {

// Each adds `count` objects on port 1, with ids from `first` in steps of `stride`.
void add_cm_ids(sim::Device& device, std::uint32_t first, std::uint32_t count, std::uint32_t stride = 1);
void add_qps(sim::Device& device, std::uint32_t first, std::uint32_t count, std::uint32_t stride = 1);

// Copies of the first adapter, called sim_0, sim_1 and so on.
void add_devices(sim::Kernel& kernel, std::uint32_t count);

// Devices, counters and an interface whose names would break a careless path, table or document.
void add_odd_names(sim::Kernel& kernel);

// Enumeration values that no kernel sends yet.
void add_unknown_values(sim::Kernel& kernel);

}  // namespace rdmafs::scenario
