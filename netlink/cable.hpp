#pragma once

#include "netlink/module.hpp"
#include "netlink/types.hpp"

namespace rdmafs {

// What ethtool knows of the physical layer below one interface. Each part is absent where the driver, or
// our privilege, does not tell.
struct Cable {
    std::optional<std::string> interface;
    std::optional<std::string> down_reason;
    std::optional<std::string> fec;
    std::optional<Module> module;
    Counters counters;  // the driver's statistics, and the next two
};

inline constexpr const char* no_cable = "no_cable";  // as the reason
inline constexpr const char* fec_corrected_bits = "fec_corrected_bits";
inline constexpr const char* fec_uncorrected_blocks = "fec_uncorrected_blocks";

namespace netlink {

class Session;

// `generic` is a session of generic netlink. It takes the lock that all network configuration needs.
Cable query_cable(Session& generic, const std::string& interface);

// How often the hardware itself has lost the link, which a driver's own pauses do not raise. Nothing if it
// does not tell. It takes the lock on network configuration.
std::optional<std::uint64_t> query_link_downs(Session& generic, const std::string& interface);

}  // namespace netlink
}  // namespace rdmafs
