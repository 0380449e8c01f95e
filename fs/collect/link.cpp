#include "fs/collect/link.hpp"

#include "formatters/parse.hpp"
#include "fs/collect/gids.hpp"
#include "fs/collect/identity.hpp"
#include "fs/collect/netlink.hpp"

namespace rdmafs::query {
namespace {

// Of the bond that the interface is, or is in.
std::vector<std::string> bond_members(const FileTree& sysfs, const std::string& interface) {
    constexpr std::string_view prefix = "lower_";
    std::vector<std::string> names;
    for (const std::string& bond : {interface, interface + "/master"}) {
        for (const FileInfo& file :
             sysfs.try_word(bond + "/bonding/mode") ? sysfs.try_list(bond) : std::vector<FileInfo>()) {
            if (file.name.starts_with(prefix)) {
                names.push_back(file.name.substr(prefix.size()));
            }
        }
    }
    return names;
}

class LinkReader {
public:
    LinkReader(HostAccess& host, const PortLink& query) : host_(host), query_(query) {}

    LinkState read() {
        const auto [attributes, taken] = PortAttributes{query_.device, query_.port}.recall(host_);
        host_.progress().taken = taken;
        link_.attributes = attributes;
        if (!host_.has_netlink()) {
            read_saved_attributes();
        }
        host_.attempt([&] {
            if (need_.has(Part::names) ||
                (is_ethernet(query_.fabric) && need_.has(Part::rate | Part::carriers))) {
                read_names();
            }
        });
        host_.attempt([&] {
            // Drivers make up a rate for a port that is down.
            if (need_.has(Part::rate) && link_.attributes.state != PortState::down) {
                read_rate();
            }
        });
        host_.attempt([&] {
            if (const auto name = netdev(); name && need_.has(Part::carriers)) {
                link_.interface = read_interface(*name);
            }
            if (need_.has(Part::soundness) && query_.fabric == Fabric::roce) {
                link_.has_address = has_address(host_, query_.device, query_.port);
            }
        });
        return std::move(link_);
    }

private:
    [[nodiscard]] std::optional<std::string> netdev() const {
        if (!is_ethernet(query_.fabric)) {
            return std::nullopt;
        }
        return link_.interfaces.size() == 1 ? link_.interfaces.front() : link_.attributes.netdev;
    }

    template <class Field, class Parse>
    void read_field(std::optional<Field>& field, const char* file, const Parse& parse) {
        if (const auto number = parse(files_.read(file).bytes)) {
            field = static_cast<Field>(*number);
        }
    }

    void read_saved_attributes() {
        read_field(link_.attributes.state, "state", text::parse_numbered);
        read_field(link_.attributes.physical_state, "phys_state", text::parse_numbered);
        if (query_.fabric == Fabric::infiniband) {
            read_field(link_.attributes.lid, "lid", text::parse_number);
            read_field(link_.attributes.sm_lid, "sm_lid", text::parse_number);
        }
    }

    void read_names() {
        if (const auto gid = query_.fabric == Fabric::infiniband
                                 ? text::parse_gid(files_.read("gids/0").bytes)
                                 : std::nullopt;
            gid && guid_in(*gid) != Guid{0}) {
            link_.guid = guid_in(*gid);
        }
        if (link_.attributes.netdev) {
            return;
        }
        auto of_gid = host_.has_netlink() ? std::nullopt : files_.word("gid_attrs/ndevs/0");
        // A pod sees only its own entries, which come after the host's.
        if (!of_gid &&
            (!host_.has_netlink() || (query_.is_in_a_pod && query_.fabric != Fabric::infiniband))) {
            for (const GidEntry& entry : Gids{query_.device, query_.port}.run(host_)) {
                of_gid = of_gid ? of_gid : entry.netdev;
            }
        }
        if (of_gid) {
            link_.interfaces = {*of_gid};
        } else if (host_.has_netlink() ? query_.fabric == Fabric::infiniband && !link_.guid
                                       : !query_.is_switchdev) {
            // The interfaces of a switch all claim its first port.
            for (const auto& [port, name] : interfaces_of_function(host_, query_.device)) {
                if (port == query_.port) {
                    link_.interfaces.push_back(name);
                }
            }
        }
    }

    // From "200 Gb/sec (4X HDR)".
    void read_rate() {
        const std::string file = files_.recall("rate").bytes;
        const std::string_view rate = text::trimmed(file);
        link_.gigabits_per_second = text::parse_gigabits(rate);
        const std::size_t open = rate.find('(');
        if (!link_.gigabits_per_second || open == std::string_view::npos || !rate.ends_with(')')) {
            return;
        }
        const auto words = text::split(rate.substr(open + 1, rate.size() - open - 2), ' ');
        link_.width = words.empty() || words[0].empty() ? std::nullopt : std::optional<std::string>(words[0]);
        link_.speed = words.size() < 2 ? std::nullopt : std::optional<std::string>(words[1]);
        correct_rate();
    }

    // Drivers show 40 Gb/s, or lanes of 2.5, for an Ethernet mode that is newer than they are.
    void correct_rate() {
        constexpr double fallback = 40;
        constexpr std::uint64_t unknown = UINT32_MAX;  // as older kernels print -1
        const bool may_be_made_up =
            link_.speed == "SDR" || (link_.speed == "QDR" && link_.gigabits_per_second == fallback);
        const auto name = may_be_made_up ? netdev() : std::nullopt;
        const auto megabits = name ? sysfs_.try_number(directory_of(*name) + "/speed") : std::nullopt;
        if (const double speed = static_cast<double>(megabits.value_or(0)) / 1000;
            megabits < unknown && speed > link_.gigabits_per_second) {
            link_.gigabits_per_second = speed;
            link_.width = link_.speed = std::nullopt;
        }
    }

    // A saved tree may have it only below the device.
    [[nodiscard]] std::string directory_of(const std::string& interface) const {
        const std::string usual = "class/net/" + interface;
        return host_.has_netlink() || !sysfs_.try_list(usual).empty()
                   ? usual
                   : join_path(host_.environment.host.class_directory, query_.device.name) + "/device/net/" +
                         interface;
    }

    // None of this takes the lock on network configuration.
    [[nodiscard]] PortInterface read_interface(const std::string& name) const {
        constexpr std::uint64_t interface_up = 0x1;
        const std::string directory = directory_of(name);
        const std::vector<std::string> members = bond_members(sysfs_, directory);
        PortInterface found{
            name, sysfs_.try_number(directory + "/mtu"),
            (sysfs_.try_number(directory + "/flags").value_or(interface_up) & interface_up) == 0,
            !members.empty()};
        for (const std::string& carrier : found.is_bonded ? members : std::vector{name}) {
            const std::string own = carrier == name ? directory : directory_of(carrier);
            const auto state = found.is_bonded ? sysfs_.try_word(own + "/operstate") : std::nullopt;
            // Reading its errors makes mlx5 refresh them from its firmware.
            found.carriers.push_back(
                {carrier, state ? std::optional(state == "up" || state == "unknown") : std::nullopt,
                 sysfs_.try_number(own + "/carrier_up_count"), sysfs_.try_number(own + "/carrier_down_count"),
                 need_.has(Part::soundness) ? sysfs_.try_number(own + "/statistics/rx_crc_errors")
                                            : std::nullopt});
        }
        return found;
    }

    HostAccess& host_;
    const PortLink& query_;
    const Need need_{query_.wanted};
    const FileTree& sysfs_ = host_.sysfs();
    DeviceFiles files_{host_, query_.device, port_path(query_.port, "")};
    LinkState link_;
};

}  // namespace

PortLink::Answer PortLink::run(HostAccess& host) const {
    return LinkReader(host, *this).read();
}

}  // namespace rdmafs::query
