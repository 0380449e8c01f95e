#include <algorithm>

#include "formatters/escape.hpp"
#include "fs/tree/asking.hpp"
#include "fs/tree/controls.hpp"
#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

constexpr std::string_view copy_name = sysfs_copy_directory;

struct SysfsPath {
    const Device* device;
    std::string path;
};

SysfsPath locate(Request& request, const Location& location) {
    if (location.device) {
        return {&device_at(request, location), location.path};
    }
    return {nullptr, location.path.substr(std::min(location.path.size(), copy_name.size() + 1))};
}

std::string read_file(Request& request, const Location& location) {
    const auto [device, path] = locate(request, location);
    return ask::sysfs_file(request, device, path);
}

// Sysfs's links are relative, and would lead nowhere from here.
std::string link_target(Request& request, const Location& location) {
    const auto [device, path] = locate(request, location);
    const SysfsEntry* entry = ask::sysfs_entry(request, device, path);
    if (entry == nullptr) {
        throw Error(ENOENT, "the link has gone");
    }
    if (const auto& mount = request.context.host.sysfs_mount) {
        return entry->target ? join_path(*mount, *entry->target) : entry->link_text;
    }
    const std::string target = join_path(copy_name, entry->target.value_or(nowhere_like(entry->link_text)));
    return (location.device ? "../../" : "") + relative_link(parent_path(location.path), target);
}

bool takes_writes(Request& request, const Location& location) {
    return location.device && request.context.host.has_controls &&
           (location.path == "node_desc" || location.path.ends_with("hw_counters/lifespan"));
}

// A GID table has a thousand files, so a name that needs no unescaping is searched for directly.
std::span<const SysfsEntry> candidates(Request& request, const Location& here, const Listing& listing) {
    const auto [device, path] = locate(request, here);
    if (const auto name = listing.looked_up(); name && name->find('\\') == std::string_view::npos) {
        const SysfsEntry* entry = ask::sysfs_entry(request, device, join_path(path, *name));
        return {entry, entry != nullptr ? 1U : 0U};
    }
    const auto& entries = ask::sysfs_directory(request, device, path);
    return entries ? std::span(*entries) : std::span<const SysfsEntry>();
}

}  // namespace

void from_sysfs(Request& request, const Location& here, Listing& listing) {
    static const Declaration subdirectory = directory({from_sysfs});
    static const Declaration file = value(read_file);
    static const Declaration writable_file = writable(file, control::write_sysfs);
    static const Declaration symlink = link(link_target);

    for (const SysfsEntry& entry : candidates(request, here, listing)) {
        const std::string name = text::file_name(entry.name);
        // A write-only file could do nothing here but fail a `grep -r`.
        if (!listing.wants(name) || (entry.permissions & read_bits) == 0) {
            continue;
        }
        Node& node = listing.add(name, file, here, Lifetime::structural);
        node.location.path = join_path(here.path, entry.name);
        if (entry.type != FileInfo::Type::file) {
            node.declaration = entry.type == FileInfo::Type::link ? &symlink : &subdirectory;
            node.permissions = entry.permissions;
            continue;
        }
        node.permissions = entry.permissions & read_bits;
        if (takes_writes(request, node.location)) {
            node.declaration = &writable_file;
            node.permissions = entry.permissions;
        }
    }
}

Children sysfs_copy() {
    return hidden(std::string(copy_name), directory({from_sysfs}),
                  [](Request& request, const Location&) { return !request.context.host.sysfs_mount; });
}

}  // namespace rdmafs::tree
