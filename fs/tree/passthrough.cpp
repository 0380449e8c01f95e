#include "fs/tree/passthrough.hpp"

#include <algorithm>

#include "formatters/escape.hpp"
#include "fs/state/source/sysfs.hpp"
#include "fs/tree/controls.hpp"

namespace rdmafs::tree {
namespace {

constexpr std::string_view copy_name = ".sysfs";

struct SysfsPath {
    const Device* device;
    std::string path;
};

SysfsPath locate(View& view, const Place& place) {
    if (place.device) {
        return {&device_at(view, place), place.path};
    }
    return {nullptr, place.path.substr(std::min(place.path.size(), copy_name.size() + 1))};
}

std::string read_file(View& view, const Place& place) {
    const auto [device, path] = locate(view, place);
    return source::sysfs_file(view, device, path);
}

// Sysfs's links are relative, and would lead nowhere from here.
std::string link_target(View& view, const Place& place) {
    const auto [device, path] = locate(view, place);
    const source::SysfsEntry* entry = source::sysfs_entry(view, device, path);
    if (entry == nullptr) {
        throw Error(ENOENT, "the link has gone");
    }
    if (const auto& mount = view.host().sysfs_mount) {
        return entry->target ? join_path(*mount, *entry->target) : entry->link_text;
    }
    std::string target = place.device ? "../../" : "";
    for (auto depth = std::count(place.path.begin(), place.path.end(), '/'); depth > 0; --depth) {
        target += "../";
    }
    // One that leaves the bundle dangles, but keeps its last name, which is often all that is wanted of it.
    const std::string_view last = last_component(entry->link_text);
    return target + join_path(copy_name,
                              entry->target.value_or(join_path(".not-saved", is_nameable(last) ? last : "")));
}

bool takes_writes(View& view, const Place& place) {
    return place.device && view.host().is_live() &&
           (place.path == "node_desc" || place.path.ends_with("hw_counters/lifespan"));
}

// A GID table has a thousand files, so a name that needs no unescaping is searched for directly.
std::span<const source::SysfsEntry> candidates(View& view, const Place& here, const Listing& listing) {
    const auto [device, path] = locate(view, here);
    if (const auto name = listing.looked_up(); name && name->find('\\') == std::string_view::npos) {
        const source::SysfsEntry* entry = source::sysfs_entry(view, device, join_path(path, *name));
        return {entry, entry != nullptr ? 1U : 0U};
    }
    const source::SysfsDirectory* entries = source::sysfs_directory(view, device, path);
    return entries != nullptr ? std::span(*entries) : std::span<const source::SysfsEntry>();
}

void add_sysfs_entries(View& view, const Place& here, Listing& listing) {
    static const Behaviour subdirectory = directory({add_sysfs_entries});
    static const Behaviour file = value(read_file);
    static const Behaviour writable_file = writable(file, control::write_sysfs, Privilege::file_owner);
    static const Behaviour symlink = link(link_target);
    constexpr mode_t readable = 0444;

    for (const source::SysfsEntry& entry : candidates(view, here, listing)) {
        const std::string name = text::file_name(entry.name);
        // A write-only file could do nothing here but fail a `grep -r`.
        if (!listing.wants(name) || (entry.permissions & readable) == 0) {
            continue;
        }
        Node& node = listing.add(name, file, here, Lifetime::structural);
        node.place.path = join_path(here.path, entry.name);
        if (entry.type != FileInfo::Type::file) {
            node.behaviour = entry.type == FileInfo::Type::link ? &symlink : &subdirectory;
            node.permissions = entry.permissions;
            continue;
        }
        node.permissions = entry.permissions & readable;
        if (takes_writes(view, node.place)) {
            node.behaviour = &writable_file;
            node.permissions = entry.permissions;
        }
    }
}

}  // namespace

Entry from_sysfs() {
    return add_sysfs_entries;
}

Entry sysfs_copy() {
    return hidden(std::string(copy_name), directory({from_sysfs()}),
                  [](View& view, const Place&) { return !view.host().sysfs_mount; });
}

}  // namespace rdmafs::tree
