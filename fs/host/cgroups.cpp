#include "fs/host/cgroups.hpp"

#include <algorithm>

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr const char* cgroup_root = "fs/cgroup";

// Each line is like "mlx5_0 hca_handle=2 hca_object=max".
void read_charges(const FileTree& sysfs, const std::string& file,
                  std::map<std::string, CgroupCharge>& charges,
                  std::optional<std::uint64_t> CgroupCharge::*handles,
                  std::optional<std::uint64_t> CgroupCharge::*objects) {
    const std::string contents = sysfs.try_read(file).value_or("");
    for (const std::string_view line : text::split(contents, '\n')) {
        const auto value_of = [line](std::string_view key) -> std::optional<std::uint64_t> {
            const std::size_t at = line.rfind(key);
            const std::string_view rest = at == std::string_view::npos ? "" : line.substr(at + key.size());
            return rest.starts_with("max") ? unlimited : text::parse_number(rest.substr(0, rest.find(' ')));
        };
        if (const std::size_t end = line.rfind(" hca_handle="); end != std::string_view::npos) {
            CgroupCharge& charge = charges[std::string(line.substr(0, end))];
            charge.*handles = value_of(" hca_handle=");
            charge.*objects = value_of(" hca_object=");
        }
    }
}

}  // namespace

std::string find_cgroup(const FileTree& sysfs, const std::string& given) {
    std::string path;
    for (const std::string_view step : text::split(given, '/')) {
        if (step == "." || step == "..") {
            throw Error(EINVAL, "cgroup=" + given +
                                    " has a dot for a name; give the path as /proc/PID/cgroup shows it");
        }
        path += is_nameable(step) ? '/' + std::string(step) : "";
    }
    // Version 1 has a directory for each hierarchy.
    std::vector<std::string> hierarchies{""};
    if (!sysfs.try_read(join_path(cgroup_root, "cgroup.controllers"))) {
        hierarchies.clear();
        for (const FileInfo& hierarchy : sysfs.try_list(cgroup_root)) {
            hierarchies.push_back('/' + hierarchy.name);
        }
    }
    for (const std::string& hierarchy : hierarchies) {
        const std::string mount = "/sys/" + (cgroup_root + hierarchy);
        const std::string cgroup = text::is_within(path, mount) ? path.substr(mount.size()) : path;
        if (!sysfs.try_list((cgroup_root + hierarchy).append(cgroup)).empty()) {
            return cgroup.empty() ? "/" : cgroup;
        }
    }
    throw Error(ENOENT, "cgroup=" + given +
                            " is no cgroup in /sys/fs/cgroup; give the path as /proc/PID/cgroup shows it");
}

std::map<std::string, CgroupCharge> charges_of(const FileTree& sysfs, const std::string& cgroup) {
    std::map<std::string, CgroupCharge> charges;
    for (const char* hierarchy : {"", "/rdma", "/unified"}) {
        const std::string directory = std::string(cgroup_root) + hierarchy + cgroup;
        read_charges(sysfs, directory + "/rdma.current", charges, &CgroupCharge::handles,
                     &CgroupCharge::objects);
        if (!charges.empty()) {
            read_charges(sysfs, directory + "/rdma.max", charges, &CgroupCharge::max_handles,
                         &CgroupCharge::max_objects);
            break;
        }
    }
    return charges;
}

}  // namespace rdmafs
