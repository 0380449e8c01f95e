#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fs/drivers/drivers.hpp"
#include "fs/drivers/name_map.hpp"

// The form of a driver's entry. In every list, spaces separate the names.
namespace rdmafs::drivers {

// Each is a list of counters to add up.
struct TrafficNames {
    std::string_view received_bytes;
    std::string_view sent_bytes;
    std::string_view received_packets;
    std::string_view sent_packets;
};

struct Driver {
    Traits traits;
    std::string_view bound_to;  // the drivers that the device's parent can have
    std::string_view node_description;

    std::uint64_t pma_data_unit = 4;  // in bytes, whatever the link's width
    bool pma_wraps = false;           // InfiniBand's rule is that these counters saturate

    // Where to find the traffic if the PMA does not count it, the best first.
    std::vector<TrafficNames> traffic;

    // A counter means the same with these around its name.
    std::string_view prefix;
    std::string_view suffix;
    NameMap<Meaning> counters;

    NameMap<EthernetTotal> ethernet;
};

std::span<const Driver> catalogue();
const NameMap<Meaning>& pma_counters();

// What the words in its name say of a counter that no driver lists.
Meaning guess_meaning(std::string_view name);

}  // namespace rdmafs::drivers
