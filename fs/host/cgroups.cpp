#include "fs/host/cgroups.hpp"

#include <pwd.h>

#include <array>

#include "formatters/parse.hpp"
#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr const char* cgroup_root = "fs/cgroup";

using ChargeField = std::optional<std::uint64_t> CgroupCharge::*;

// A device's name can hold spaces.
ChargedDevice device_in(std::string_view words) {
    constexpr std::string_view key = " index=";
    const std::size_t at = words.rfind(key);
    if (const auto index =
            at == std::string_view::npos ? std::nullopt : text::parse_number(words.substr(at + key.size()))) {
        return {std::string(words.substr(0, at)), static_cast<DeviceIndex>(*index)};
    }
    return {std::string(words), std::nullopt};
}

// Each line is like "mlx5_0 [index=4] hca_handle=2 hca_object=max", with `suffix` after the resources' names.
void read_charges(const FileTree& sysfs, const std::string& file, DeviceCharges& charges, ChargeField handles,
                  ChargeField objects, const std::string& suffix = {}) {
    const std::string contents = sysfs.try_read(file).value_or("");
    for (const std::string_view line : text::split(contents, '\n')) {
        const auto value_of = [&](const char* resource) -> std::optional<std::uint64_t> {
            const std::string key = resource + suffix + '=';
            const std::size_t at = line.rfind(key);
            const std::string_view rest = at == std::string_view::npos ? "" : line.substr(at + key.size());
            return rest.starts_with("max") ? unlimited : text::parse_number(rest.substr(0, rest.find(' ')));
        };
        // In rdma.events, the count of the limit's own refusals comes first.
        if (const std::size_t end = line.rfind(suffix.empty() ? " hca_handle=" : " hca_handle.max=");
            end != std::string_view::npos) {
            CgroupCharge& charge = charges[device_in(line.substr(0, end))];
            charge.*handles = value_of(" hca_handle");
            charge.*objects = value_of(" hca_object");
        }
    }
}

bool has_only_version_2(const FileTree& sysfs) {
    return sysfs.try_read(join_path(cgroup_root, "cgroup.controllers")).has_value();
}

bool is_flux_account(std::uint64_t uid) {
    passwd account{};
    passwd* found = nullptr;
    std::array<char, 4096> strings{};
    getpwnam_r("flux", &account, strings.data(), strings.size(), &found);
    return found != nullptr && account.pw_uid == uid;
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
    if (!has_only_version_2(sysfs)) {
        hierarchies =
            list_of(sysfs.try_list(cgroup_root), [](const FileInfo& each) { return '/' + each.name; });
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

DeviceCharges charges_of(const FileTree& sysfs, const std::string& cgroup) {
    DeviceCharges charges;
    for (const char* hierarchy : {"", "/rdma", "/unified"}) {
        const std::string directory = std::string(cgroup_root) + hierarchy + cgroup;
        read_charges(sysfs, directory + "/rdma.current", charges, &CgroupCharge::handles,
                     &CgroupCharge::objects);
        if (!charges.empty()) {
            read_charges(sysfs, directory + "/rdma.max", charges, &CgroupCharge::max_handles,
                         &CgroupCharge::max_objects);
            read_charges(sysfs, directory + "/rdma.peak", charges, &CgroupCharge::peak_handles,
                         &CgroupCharge::peak_objects);
            read_charges(sysfs, directory + "/rdma.events", charges, &CgroupCharge::refused_handles,
                         &CgroupCharge::refused_objects, ".alloc_fail");
            break;
        }
    }
    return charges;
}

// Root is whoever owns the top, since a user namespace gives it another number. A cgroup outside our own
// cgroup namespace begins with "/..", and nothing can be learnt about it.
CgroupMakers makers_in(const FileTree& sysfs, std::string_view controllers) {
    const std::string top = !controllers.empty()
                                ? join_path(cgroup_root, controllers.substr(controllers.find('=') + 1))
                            : has_only_version_2(sysfs) ? cgroup_root
                                                        : join_path(cgroup_root, "unified");
    const auto is_roots = [&sysfs, top, root = sysfs.sole_writer(top)](std::string_view cgroup) {
        bool only_root = root && !text::is_within(cgroup, "/..");
        for (cgroup = parent_path(cgroup); only_root && cgroup.size() > 1; cgroup = parent_path(cgroup)) {
            only_root = sysfs.sole_writer(top + std::string(cgroup)) == root;
        }
        return only_root;
    };
    return {is_roots, is_flux_account};
}

}  // namespace rdmafs
