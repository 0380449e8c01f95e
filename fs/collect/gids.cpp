#include "fs/collect/gids.hpp"

#include "formatters/parse.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::query {
namespace {

// Drivers fill unused entries with zeros, or with the subnet's prefix alone. But an iWARP GID is a MAC
// address followed by zeros, and may begin with anything.
bool is_unused(const AddressBytes& gid, bool may_be_mac_address) {
    constexpr AddressBytes link_local{0xfe, 0x80};
    return may_be_mac_address ? gid == AddressBytes{} || gid == link_local : guid_in(gid) == Guid{0};
}

std::vector<std::uint64_t> indices_in(HostAccess& host, const DeviceKey& device, const std::string& table) {
    std::vector<std::uint64_t> indices;
    for (const FileInfo& file : host.files_in(device, table)) {
        if (const auto index = text::parse_number(file.name)) {
            indices.push_back(*index);
        }
    }
    sort_by(indices);
    return indices;
}

// `visit` is given the text at each index, and returns whether it is in use. A saved tree may lack the free
// ones.
template <class Visit>
void scan_indices(HostAccess& host, const DeviceKey& device, const std::string& table, const Visit& visit) {
    DeviceFiles files(host, device, table);
    if (!host.has_netlink()) {
        for (const std::uint64_t index : indices_in(host, device, table)) {
            visit(files.read(std::to_string(index)).bytes);
        }
        return;
    }
    host.environment.extents.scan(device.index, table, host.environment.now(), [&](std::uint64_t index) {
        const Contents contents = files.read(std::to_string(index));
        return contents.refusal == ENOENT ? std::nullopt : std::optional(visit(contents.bytes));
    });
}

}  // namespace

Gids::Answer Gids::run(HostAccess& host) const {
    DeviceFiles files(host, device, port_path(port, ""));
    const bool may_be_mac_address = files.word("link_layer") != "InfiniBand";
    Answer entries;
    for (const std::uint64_t index : indices_in(host, device, port_path(port, "gids"))) {
        const std::string name = std::to_string(index);
        if (const auto gid = text::parse_gid(files.read("gids/" + name).bytes);
            gid && !is_unused(*gid, may_be_mac_address)) {
            entries.push_back(
                {index, *gid, files.word("gid_attrs/types/" + name), files.word("gid_attrs/ndevs/" + name)});
        }
    }
    return entries;
}

std::optional<bool> has_address(HostAccess& host, const DeviceKey& device, PortNumber port) {
    std::optional<bool> found;
    scan_indices(host, device, port_path(port, "gids"), [&](std::string_view line) {
        const auto gid = text::parse_gid(line);
        const bool is_used = gid && !is_unused(*gid, true);
        found = is_used ? std::optional(found == true || rank_as_address(*gid)) : found;
        return is_used;
    });
    return found;
}

PartitionKeys::Answer PartitionKeys::run(HostAccess& host) const {
    constexpr std::uint64_t without_membership = 0x7fff;
    Answer keys;
    scan_indices(host, device, port_path(port, "pkeys"), [&](std::string_view line) {
        const std::uint64_t key = text::parse_number(line).value_or(0);
        const bool is_valid = key <= UINT16_MAX && (key & without_membership) != 0;
        if (is_valid) {
            keys.push_back(static_cast<std::uint16_t>(key));
        }
        return is_valid;
    });
    return keys;
}

}  // namespace rdmafs::query
