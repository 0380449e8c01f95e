#include "fs/queries/gids.hpp"

#include <algorithm>

#include "formatters/parse.hpp"

namespace rdmafs::query {
namespace {

// Drivers fill unused slots with zeros, or with the subnet's prefix alone. But an iWARP GID is a MAC
// address followed by zeros, and may begin with anything.
bool is_unused(const AddressBytes& gid, bool may_be_mac_address) {
    constexpr AddressBytes link_local{0xfe, 0x80};
    return may_be_mac_address ? gid == AddressBytes{} || gid == link_local : guid_in(gid) == Guid{0};
}

std::vector<GidEntry> read_gids(HostAccess& host, const std::string& port_directory) {
    const bool may_be_mac_address = read_word(host, port_directory, "link_layer") != "InfiniBand";
    std::vector<GidEntry> entries;
    for (const FileInfo& file : host.files_in(port_directory + "/gids")) {
        const auto index = text::parse_number(file.name);
        const auto gid = text::parse_gid(read_word(host, port_directory, "gids/" + file.name).value_or(""));
        if (index && gid && !is_unused(*gid, may_be_mac_address)) {
            entries.push_back({*index, *gid, read_word(host, port_directory, "gid_attrs/types/" + file.name),
                               read_word(host, port_directory, "gid_attrs/ndevs/" + file.name)});
        }
    }
    std::ranges::sort(entries, {}, &GidEntry::index);
    return entries;
}

}  // namespace

Gids::Answer Gids::run(HostAccess& host) const {
    return host.in_directory_of(device, [&](const std::string& directory) {
        return read_gids(host, join_path(directory, port_path(port, "")));
    });
}

}  // namespace rdmafs::query
