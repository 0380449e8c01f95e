#include "mount-helpers/rdmafs-run/saved_classes.hpp"

#include <filesystem>

#include "fs/host/directory_tree.hpp"
#include "fs/host/host.hpp"
#include "fs/host/pci_tree.hpp"
#include "fs/tree/paths.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// Empty for a link that dangles.
std::string real_path(const std::string& path) {
    std::error_code ignored;
    return uninterrupted([&] { return std::filesystem::canonical(path, ignored); });
}

void link_all_in(const std::string& directory, std::map<std::string, std::string>& links) {
    std::error_code ignored;
    for (const auto& entry :
         uninterrupted([&] { return std::filesystem::directory_iterator(directory, ignored); })) {
        if (const std::string target = real_path(entry.path()); !target.empty()) {
            links.emplace(entry.path().filename(), target);
        }
    }
}

}  // namespace

SysfsLinks links_to_saved_host(const std::string& tree) {
    const std::string sysfs = join_path(tree, sysfs_copy_directory);
    SysfsLinks links{{std::string(infiniband_class), {}}, {pci_bus, {}}};
    for (const char* related : related_classes) {
        link_all_in(join_path(sysfs, join_path("class", related)), links[join_path("class", related)]);
    }
    // hwloc would hang this machine's disks and GPUs on the saved host's bus.
    for (const char* other : {"class/block", "class/dma", "class/drm"}) {
        link_all_in(join_path(sysfs, other), links[other]);
    }
    for (const std::string& function : pci::directories(DirectoryTree(sysfs))) {
        links[pci_bus].emplace(last_component(function), join_path(sysfs, function));
    }
    for (const FileInfo& device : DirectoryTree(tree).try_list(tree::devices_directory)) {
        const std::string directory = join_path(tree::devices_directory, device.name);
        const std::string parent = real_path(join_path(tree, directory) + "/device");
        const auto way = path_below(tree, parent);
        links[std::string(infiniband_class)].emplace(
            device.name,
            way ? join_path(parent, relative_link(*way, directory)) : join_path(tree, directory));
        // Where the classes were not saved, their members may have been, beside the device.
        for (const char* related : related_classes) {
            link_all_in(way ? join_path(parent, related) : "", links[join_path("class", related)]);
        }
    }
    return links;
}

}  // namespace rdmafs
