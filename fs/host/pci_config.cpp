#include "fs/host/pci_config.hpp"

namespace rdmafs::pci {
namespace {

std::optional<bool> redirects(const ConfigReader& read, const std::string& address) {
    constexpr std::uint32_t first_capability = 0x100;
    constexpr std::uint32_t end_of_space = 0x1000;
    constexpr std::uint32_t most_capabilities = (end_of_space - first_capability) / 8;
    constexpr std::uint32_t access_control = 0x000d;
    constexpr std::uint32_t requests_or_completions = 0b1100U << 16U;
    const auto word_at = [&](std::uint32_t at) {
        const auto word = at >= first_capability && at < end_of_space ? read(address, at) : std::nullopt;
        return word != UINT32_MAX ? word : std::nullopt;  // what a function that has gone gives
    };
    std::uint32_t at = first_capability;
    for (std::uint32_t seen = 0; seen < most_capabilities; ++seen) {
        const auto header = word_at(at);
        if (!header) {
            break;
        }
        if ((*header & 0xffffU) == access_control) {
            const auto control = word_at(at + 4);
            return control ? std::optional((*control & requests_or_completions) != 0) : std::nullopt;
        }
        at = *header >> 20U & ~3U;
        if (at == 0) {
            return false;
        }
    }
    return std::nullopt;
}

}  // namespace

// Below the root port, a switch's upstream port and one of its downstream ports alternate.
std::vector<std::string> switch_ports_above(const PciPlace& place) {
    std::vector<std::string> ports;
    for (std::size_t at = 2; at + 1 < place.addresses.size(); at += 2) {
        ports.push_back(place.addresses[at]);
    }
    return ports;
}

std::optional<std::vector<std::string>> redirecting_ports(const ConfigReader& read, const PciPlace& place) {
    std::vector<std::string> found;
    for (const std::string& port : switch_ports_above(place)) {
        const auto does = redirects(read, port);
        if (!does) {
            return std::nullopt;
        }
        if (*does) {
            found.push_back(port);
        }
    }
    return place.is_behind_switch() ? std::optional(found) : std::nullopt;
}

}  // namespace rdmafs::pci
