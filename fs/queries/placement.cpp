#include "fs/queries/placement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formatters/parse.hpp"

namespace rdmafs::query {
namespace {

std::optional<std::string> read_word(HostAccess& host, const std::string& directory,
                                     const std::string& path) {
    const Contents read = read_contents(host, directory, path);
    const std::string_view word = text::trimmed(read.bytes);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

// InfiniBand drivers fill unused slots with the subnet's prefix alone.
bool is_unused(const AddressBytes& gid) {
    return guid_in(gid) == Guid{0} && (gid == AddressBytes{} || gid[0] == 0xfe);
}

std::vector<GidEntry> read_gids(HostAccess& host, const std::string& port_directory) {
    std::vector<GidEntry> entries;
    for (const FileInfo& file : host.files_in(port_directory + "/gids")) {
        const auto index = text::parse_number(file.name);
        const auto gid = text::parse_gid(read_word(host, port_directory, "gids/" + file.name).value_or(""));
        if (index && gid && !is_unused(*gid)) {
            entries.push_back({*index, *gid, read_word(host, port_directory, "gid_attrs/types/" + file.name),
                               read_word(host, port_directory, "gid_attrs/ndevs/" + file.name)});
        }
    }
    std::sort(entries.begin(), entries.end(),
              [](const GidEntry& left, const GidEntry& right) { return left.index < right.index; });
    return entries;
}

std::optional<std::string> last_pci_address(std::string_view path) {
    const auto parts = text::split(path, '/');
    const auto found = std::find_if(parts.rbegin(), parts.rend(), text::is_pci_address);
    return found == parts.rend() ? std::nullopt : std::optional<std::string>(*found);
}

// Before Linux 4.20, IPoIB had its port in dev_id. A running kernel logs a complaint if that is read.
PortNumber port_of_netdev(HostAccess& host, const std::string& directory) {
    const auto number_in = [&](const char* file) {
        return text::parse_number(host.sysfs().try_read(join_path(directory, file)).value_or("")).value_or(0);
    };
    const std::uint64_t index = number_in("dev_port");
    return PortNumber{
        static_cast<std::uint32_t>(index == 0 && !host.environment.host.live ? number_in("dev_id") : index) +
        1};
}

Placement::Answer read_placement(HostAccess& host, const std::string& directory) {
    const FileTree& sysfs = host.sysfs();
    Placement::Answer placement{last_pci_address(directory)};
    // A saved tree may have kept only the link, or only a copy of what it led to.
    for (const FileInfo& file : host.files_in(directory)) {
        if (file.name == "device" && !placement.pci_address) {
            placement.pci_address = last_pci_address(file.link_text);
        }
    }
    const auto parent = sysfs.follow(directory + "/device");
    if (!parent) {
        return placement;
    }
    const std::string uevent = placement.pci_address ? "" : sysfs.try_read(*parent + "/uevent").value_or("");
    for (const std::string_view line : text::split(uevent, '\n')) {
        if (constexpr std::string_view key = "PCI_SLOT_NAME="; line.starts_with(key)) {
            placement.pci_address = text::trimmed(line.substr(key.size()));
        }
    }
    placement.numa_node = text::parse_number(sysfs.try_read(*parent + "/numa_node").value_or(""));
    for (const FileInfo& netdev : host.files_in(*parent + "/net")) {
        placement.netdevs.emplace(port_of_netdev(host, fmt::format("{}/net/{}", *parent, netdev.name)),
                                  netdev.name);
    }
    return placement;
}

}  // namespace

Gids::Answer Gids::run(HostAccess& host) const {
    return host.in_directory_of(device, [&](const std::string& directory) {
        return read_gids(host, join_path(directory, port_path(port, "")));
    });
}

Placement::Answer Placement::run(HostAccess& host) const {
    return host.in_directory_of(
        device, [&](const std::string& directory) { return read_placement(host, directory); });
}

}  // namespace rdmafs::query
