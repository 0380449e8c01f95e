#pragma once

#include <cstdint>
#include <optional>

#include "netlink/resources.hpp"

namespace rdmafs {

// What can be gathered besides the list of devices. Each brings the identity of the devices if it needs that.
enum class Part : std::uint64_t {
    none = 0,
    identity = 1U << 0U,
    parents = 1U << 1U,  // the interface below a software device
    numa = 1U << 2U,
    path = 1U << 3U,  // to the root of the PCI tree
    pci = 1U << 4U,
    card_data = 1U << 5U,  // where Data Direct functions must be paired

    state = 1U << 6U,
    rate = 1U << 7U,
    names = 1U << 8U,     // a port's GUID and interfaces
    carriers = 1U << 9U,  // of an Ethernet port
    partitions = 1U << 10U,
    representors = 1U << 11U,  // and management planes, which are otherwise left alone
    representors_rates = 1U << 12U,
    gids = 1U << 13U,
    ethernet = 1U << 14U,

    falls = 1U << 15U,  // the counts of the times that a link went down
    judged_counters = 1U << 16U,
    errors = 1U << 17U,
    traffic = 1U << 18U,
    other_counters = 1U << 19U,
    idle_counters = 1U << 20U,  // also those of virtual functions that are down
    modes = 1U << 21U,
    soundness = 1U << 22U,  // whatever else the verdict needs

    summary = 1U << 23U,
    maxima = 1U << 24U,
    frmr_pools = 1U << 25U,
    cm_interfaces = 1U << 26U,
    owners = 1U << 27U,  // of the objects; each of the next two includes those before it
    owners_jobs = 1U << 28U,
    owners_memory = 1U << 29U,
    charges = 1U << 30U,
    waits = 1U << 31U,  // for credit to send
    first_object_kind = std::uint64_t{1} << 32U,

    // Cables, sensors and firmware cost the hardware the most, so their answers last for nine minutes.
    physical = std::uint64_t{1} << 48U,
    physical_afresh = std::uint64_t{1} << 49U,  // but now only for the TTL

    identity_if_used = std::uint64_t{1} << 50U,  // only of the devices that have memory regions
};

constexpr Part operator|(Part left, Part right) {
    return Part{raw(left) | raw(right)};
}

// All the kernel's objects of one kind.
template <class Object>
constexpr Part objects_of_kind() {
    const auto is_it = ResourceKinds::map([]<class Each>() { return std::is_same_v<Each, Object>; });
    return Part{raw(Part::first_object_kind)
                << static_cast<unsigned>(std::ranges::find(is_it, true) - is_it.begin())};
}

inline constexpr Part all_counters =
    Part::judged_counters | Part::errors | Part::traffic | Part::other_counters | Part::idle_counters;

inline constexpr Part for_verdict = Part::path | Part::pci | Part::state | Part::rate | Part::carriers |
                                    Part::falls | Part::judged_counters | Part::soundness;

inline constexpr Part for_cables = Part::physical | Part::state | Part::rate | Part::carriers;

// What every recorded sample has.
inline constexpr Part for_each_frame = for_verdict | Part::traffic | Part::waits;
// What is neither judged nor traffic is sampled less often, and stands until it is sampled again.
inline constexpr Part for_some_frames = all_counters | Part::names | Part::representors |
                                        Part::representors_rates | Part::parents | Part::numa |
                                        Part::card_data | Part::ethernet;
inline constexpr Part for_whole_frame = for_each_frame | for_some_frames | Part::partitions;
// Jobs are found by their protection domains and contexts, which cost no driver a command.
inline constexpr Part for_running_jobs =
    Part::owners_jobs | objects_of_kind<Pd>() | objects_of_kind<Context>();

// What a sample is gathered for.
struct Need {
    Part parts = Part::none;
    std::optional<DeviceIndex> device;  // absent for all
    std::optional<PortNumber> port;

    [[nodiscard]] constexpr bool has(Part any_of) const { return (raw(parts) & raw(any_of)) != 0; }
};

}  // namespace rdmafs
