#include "mount-helpers/rdmafs-save/source.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "formatters/parse.hpp"
#include "fs/host/directory_tree.hpp"
#include "mount-helpers/common/command_line.hpp"
#include "mount-helpers/common/open_host.hpp"
#include "mount-helpers/rdmafs-save/copier.hpp"
#include "mount-helpers/rdmafs-save/unmounted_tree.hpp"
#include "mount-helpers/rdmafs/mount_point.hpp"

namespace rdmafs {
namespace {

class SysfsInTree final : public FileTree {
public:
    explicit SysfsInTree(std::shared_ptr<const FileTree> tree) : tree_(std::move(tree)) {}

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override {
        return tree_->list(join_path(sysfs_copy_directory, path));
    }

    [[nodiscard]] std::string read(const std::string& path) const override {
        return tree_->read(join_path(sysfs_copy_directory, path));
    }

    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override {
        const std::string target = tree_->follow(join_path(sysfs_copy_directory, path)).value_or("");
        const auto inside = path_below(sysfs_copy_directory, target);
        return inside ? std::optional<std::string>(*inside) : std::nullopt;
    }

private:
    std::shared_ptr<const FileTree> tree_;
};

CaptureSource with_own_sysfs(const std::shared_ptr<const FileTree>& tree, const Settings& settings) {
    return {tree, std::make_shared<SysfsInTree>(tree), sysfs_copy_directory, settings.timeout};
}

struct RunningMount {
    std::shared_ptr<const FileTree> tree;
    bool shows_kernel = false;
    MountOptions options;

    [[nodiscard]] CaptureSource source() const {
        if (!shows_kernel) {
            return with_own_sysfs(tree, options.settings);
        }
        std::error_code failure;
        const std::string found = std::filesystem::canonical(options.sysfs, failure);
        const std::string sysfs = failure ? MountOptions().sysfs : found;
        return {.tree = tree,
                .sysfs = std::make_shared<DirectoryTree>(sysfs, std::string(infiniband_class)),
                .sysfs_place = sysfs,
                .timeout = options.settings.timeout,
                .has_interfaces = !options.network_namespace};
    }
};

RunningMount greet(const std::string& mount_point) {
    constexpr std::chrono::seconds patience{10};  // in which a keeper replaces a server that has stopped
    const auto refuse = [&](const std::string& cause) {
        return Error(ENOENT, fmt::format("{} is not a working rdmafs mount ({}); leave out --from",
                                         mount_point, cause));
    };
    RunningMount mount;
    try {
        mount.tree = std::make_shared<DirectoryTree>(mount_point);
    } catch (const Error& error) {
        throw refuse(std::generic_category().message(error.code()));
    }
    const Copy said = copy_files({mount.tree, {}, patience}, {{"daemon/options", {}}, {"daemon/source", {}}});
    for (const auto& [path, file] : said) {
        if (file.error != 0) {
            throw refuse(Error::system(file.error, path).what());
        }
    }
    mount.shows_kernel = text::trimmed(said.at("daemon/source").bytes) == "kernel";
    if (mount.shows_kernel) {
        mount.options.parse(said.at("daemon/options").bytes, MountOptions::Unknown::ignored);
    }
    return mount;
}

}  // namespace

CaptureSource source_at(const std::string& mount_point) {
    return greet(mount_point).source();
}

CaptureSource source_of(const Host& host, const MountOptions& options, const std::vector<int>& withheld) {
    const Settings settings = settings_for(options, host);
    const auto tree = UnmountedTree::serve(host, settings, withheld);
    if (!host.sysfs_mount) {
        return with_own_sysfs(tree, settings);
    }
    return {.tree = tree, .sysfs = host.sysfs, .sysfs_place = *host.sysfs_mount, .timeout = settings.timeout};
}

CaptureSource source_for_this_machine(const std::vector<int>& withheld) {
    const std::vector<std::string> points = trusted_mounts();
    for (const std::string& point : points) {
        try {
            const RunningMount mount = greet(point);
            if (mount.shows_kernel && !mount.options.settings.cgroup && !mount.options.network_namespace) {
                return mount.source();
            }
        } catch (const std::runtime_error&) {
            continue;  // it is dead, or someone else's
        }
    }
    const MountOptions options = options_for_saving();
    try {
        return source_of(open_host(options), options, withheld);
    } catch (const Error& error) {
        throw error.followed_by(
            points.empty() ? "" : "; to save the mount that is running, give --from " + points.front());
    }
}

}  // namespace rdmafs
