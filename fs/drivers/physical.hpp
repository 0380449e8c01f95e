#pragma once

#include <algorithm>

#include "formatters/rows/counters.hpp"
#include "netlink/cable.hpp"

// The counters that tell of the cable and the slot. Apart from FEC's, they are mlx5's ethtool statistics.
namespace rdmafs::drivers {

struct PhysicalCounter {
    std::string_view name;
    std::optional<ErrorKind> error;
    bool rises_in_training = false;  // whenever a link goes down or comes up
};

// It stands in for FEC's own count in InfiniBand mode.
inline constexpr const char* corrected_bits_statistic = "rx_corrected_bits_phy";
inline constexpr const char* link_downs_statistic = "link_down_events_phy";

inline constexpr auto physical_counters = std::to_array<PhysicalCounter>({
    {fec_corrected_bits, std::nullopt, true},
    {corrected_bits_statistic, std::nullopt, true},
    {link_downs_statistic, std::nullopt},
    {fec_uncorrected_blocks, ErrorKind::link, true},
    {"rx_pcs_symbol_err_phy", ErrorKind::link, true},
    {"module_bus_stuck", ErrorKind::link},
    {"module_high_temp", ErrorKind::link},
    {"module_bad_shorted", ErrorKind::link},
    {"rx_pci_signal_integrity", ErrorKind::pcie},
    {"tx_pci_signal_integrity", ErrorKind::pcie},
    {"outbound_pci_stalled_rd_events", ErrorKind::pcie},
    {"outbound_pci_stalled_wr_events", ErrorKind::pcie},
    {"tx_pause_storm_warning_events", ErrorKind::drop},
    {"tx_pause_storm_error_events", ErrorKind::drop},
});

// Null for any other statistic.
inline const PhysicalCounter* physical_counter(std::string_view name) {
    const auto* found = std::ranges::find(physical_counters, name, &PhysicalCounter::name);
    return found != physical_counters.end() ? found : nullptr;
}

// Other devlink reporters also count harmless things, such as ice's empty cages and its tenants' mistakes.
inline bool tells_of_broken_firmware(std::string_view driver, std::string_view reporter) {
    return reporter == "fw_fatal" || (reporter == "fw" && (driver == "mlx5_core" || driver == "bnxt_en"));
}

}  // namespace rdmafs::drivers
