#include <algorithm>
#include <filesystem>

#include "fs/host/host.hpp"
#include "fs/host/memory_tree.hpp"
#include "fs/host/saved/saved_interfaces.hpp"
#include "fs/host/saved/saved_netlink.hpp"
#include "fs/host/saved/saved_tree.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

bool looks_like_device(const std::vector<FileInfo>& files) {
    return std::any_of(files.begin(), files.end(), [](const FileInfo& file) {
        const std::string& name = file.name;
        return name == "ports" || name == "node_guid" || name == "node_type" || name == "node_desc" ||
               name == "fw_ver" || name == "hca_type" || name == "board_id";
    });
}

struct Found {
    std::vector<std::string> devices;
    std::vector<std::string> warnings;
};

// In a directory of the right name every subdirectory is a device, however little was saved of it.
Found devices_in(const FileTree& tree, const std::string& directory, bool rightly_named) {
    Found found;
    for (const FileInfo& entry : tree.list(directory).value_or(std::vector<FileInfo>())) {
        try {
            const auto files = tree.list(join_path(directory, entry.name));
            if (files && (rightly_named || looks_like_device(*files))) {
                found.devices.push_back(entry.name);
            } else if (!files && entry.type == FileInfo::Type::link) {
                found.warnings.push_back(entry.name + ": left out, because the bundle has only a link to it");
            }
        } catch (const Error&) {
            if (rightly_named) {
                found.devices.push_back(entry.name);  // its files will give the errno
            }
        }
    }
    return found;
}

// Only sysfs is served, whatever else the bundle holds.
std::shared_ptr<SavedTree> sysfs_in(const std::string& given, Audience audience) {
    // The class directory's links lead to its sibling devices/, which belongs to the bundle too.
    for (const std::string_view tail : {"/class/infiniband", "/class"}) {
        if (given.ends_with(tail) && given.size() > tail.size()) {
            return std::make_shared<SavedTree>(given.substr(0, given.size() - tail.size()), audience);
        }
    }
    auto tree = std::make_shared<SavedTree>(given, audience);
    if (tree->list(join_path("sys", infiniband_class))) {
        tree->change_root("sys");
    }
    return tree;
}

}  // namespace

Host saved_host(const std::string& directory, Audience audience) {
    std::error_code failure;
    const std::string given = std::filesystem::canonical(directory, failure);
    if (failure || !std::filesystem::is_directory(given, failure)) {
        throw Error(ENOTDIR, "--demo=" + directory +
                                 " is not a directory; give an unpacked copy of /sys/class/infiniband");
    }
    const auto tree = sysfs_in(given, audience);
    for (const std::string place : {"class/infiniband", "", "infiniband"}) {
        const auto [names, warnings] =
            devices_in(*tree, place, !place.empty() || tree->root_path().ends_with("/infiniband"));
        if (names.empty()) {
            continue;
        }
        return {.live = false,
                .description = "demo: the sysfs tree saved in " + given + ", not this machine",
                .rdma = saved_netlink(names),
                .interfaces = [tree, place] { return saved_interfaces(*tree, place); },
                .ethernet = [](const std::string&, const std::function<void()>&) { return EthernetState(); },
                .sysfs = tree,
                .proc = std::make_shared<MemoryTree>(),
                .cgroups = std::make_shared<MemoryTree>(),
                .class_directory = place,
                .warnings = warnings};
    }
    throw Error(
        ENOENT,
        "there are no RDMA devices in " + directory +
            "; give a bundle's root, its sys, or its copy of /sys/class/infiniband with the links' targets");
}

}  // namespace rdmafs
