#include <algorithm>
#include <filesystem>

#include "fs/host/demo/socket.hpp"
#include "fs/host/host.hpp"
#include "fs/host/memory_tree.hpp"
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
std::string root_of_sysfs(const std::string& given) {
    // The class directory's links lead to its sibling devices/, which belongs to the bundle too.
    for (const std::string_view tail : {"/class/infiniband", "/class"}) {
        if (given.ends_with(tail) && given.size() > tail.size()) {
            return given.substr(0, given.size() - tail.size());
        }
    }
    const SavedTree bundle(given);
    return bundle.list(join_path("sys", infiniband_class))
               ? join_path(given, bundle.follow("sys").value_or(""))
               : given;
}

}  // namespace

Host saved_host(const std::string& directory) {
    std::error_code failure;
    const std::string given = std::filesystem::canonical(directory, failure);
    if (failure || !std::filesystem::is_directory(given, failure)) {
        throw Error(ENOTDIR, "--demo=" + directory +
                                 " is not a directory; give an unpacked copy of /sys/class/infiniband");
    }
    const std::string root = root_of_sysfs(given);
    const auto tree = std::make_shared<SavedTree>(root);
    for (const std::string place : {"class/infiniband", "", "infiniband"}) {
        const auto [names, warnings] =
            devices_in(*tree, place, !place.empty() || root.ends_with("/infiniband"));
        if (names.empty()) {
            continue;
        }
        const auto kernel = std::make_shared<sim::Kernel>();
        kernel->release = sim::Release::saved_sysfs;
        for (const std::string& name : names) {
            kernel->devices.push_back(
                {{DeviceIndex{static_cast<std::uint32_t>(kernel->devices.size())}, name}});
        }
        return {.kind = Host::Kind::saved,
                .description = "demo: the sysfs tree saved in " + given + ", not this machine",
                .rdma = sim::connector(kernel),
                .interfaces = [] { return std::vector<Interface>(); },
                .sysfs = tree,
                .proc = std::make_shared<MemoryTree>(),
                .class_directory = place,
                .warnings = warnings};
    }
    throw Error(
        ENOENT,
        "there are no RDMA devices in " + directory +
            "; give a bundle's root, its sys, or its copy of /sys/class/infiniband with the links' targets");
}

}  // namespace rdmafs
