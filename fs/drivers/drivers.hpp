#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "formatters/rows/counters.hpp"

// What each driver's counters mean. The facts are in catalogue.cpp.
namespace rdmafs::drivers {

struct Driver;

// The driver that is bound to the device's parent decides, else most of the names in hw_counters/, else it
// is a generic one. A device's own name says nothing, since it can be changed.
// Soft-iWARP has no counters, and is known by its node_desc.
const Driver& find(std::optional<std::string_view> bound_driver,
                   std::span<const std::string_view> counter_names, std::string_view node_description = {});

// By the name in its traits. Any other gives the generic driver.
const Driver& named(std::string_view name);
const Driver& generic_driver();

struct Traits {
    std::string_view name;
    unsigned mtu_overhead = 96;     // what RoCE's headers take of the interface's MTU
    bool has_representors = false;  // in switchdev mode, every port but the uplink is one
    bool software = false;
    bool always_has_device = false;      // so a function with neither device nor interface has failed
    std::optional<double> made_up_rate;  // what older kernels show for every one of its ports
};

const Traits& traits_of(const Driver& driver);
// For the name of a PCI function's driver.
const Traits& traits_of(std::string_view bound_driver);

// Errors that have thresholds, and that each driver names in its own way.
enum class Symptom { none, ack_timeout, retries_exhausted, lost_command };

struct Meaning {
    // The PMA counts traffic in 32 or 64 bits as the port allows, and sysfs does not tell which.
    static constexpr unsigned unknown_bits = 0;

    std::optional<ErrorKind> error;
    bool gauge = false;
    unsigned bits = 64;
    bool saturates = false;  // it stops at its largest value, where others wrap
    Symptom symptom = Symptom::none;
    CounterSource source = CounterSource::driver;
};

Meaning meaning_of(const Driver& driver, CounterSource source, std::string_view name);

// A counter as one driver has it. There is one of each, which lasts for ever, so that samples can share it.
struct KnownCounter {
    std::string name;
    Meaning meaning;
};

// Any thread may call.
const KnownCounter& counter(const Driver& driver, CounterSource source, std::string_view name);

// Whether it is stuck at the largest value that its width holds. Nothing if it cannot saturate.
std::optional<bool> is_saturated(const Meaning& meaning, std::uint64_t value);

// The most that it can hold.
std::uint64_t largest_value(const Meaning& meaning);

// How much it grew, also across a wrap. Nothing if it was reset, or is a gauge.
std::optional<std::uint64_t> rise(const Meaning& meaning, std::uint64_t before, std::uint64_t after);

// Gives null if there is no such counter, and an empty value if it could not be read.
using Lookup = std::function<const std::optional<std::uint64_t>*(CounterSource, std::string_view name)>;

// The traffic of a port, or of the QPs that are bound to one set of counters, which has no PMA.
TrafficTotals traffic_totals(const Driver& driver, const Lookup& lookup);

// Whether it is one of the PMA's that traffic_totals() looks at.
bool counts_pma_traffic(const KnownCounter& counter);

// Whether a PMA counter is one of those that count traffic, which a separate query reads.
bool is_pma_traffic(std::string_view name);

enum class EthernetTotal { received_pauses, sent_pauses, discards, crc_errors };

// The total that one of ethtool's statistics adds to, if any.
std::optional<EthernetTotal> ethernet_total_of(const Driver& driver, std::string_view statistic);

// The interface's driver need not be the RDMA device's. If it is not listed, the one that knows most of the
// statistics is taken.
const Driver& find_ethernet(std::string_view name, const Counters& statistics);

}  // namespace rdmafs::drivers
