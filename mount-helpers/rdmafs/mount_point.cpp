#include "mount-helpers/rdmafs/mount_point.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <libmount.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/wait.h>

#include <filesystem>
#include <memory>

#include "mount-helpers/common/program.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {
namespace {

// A table without a cache of paths never touches the mounts, which may be dead.
std::unique_ptr<libmnt_table, void (*)(libmnt_table*)> mount_table() {
    return {mnt_new_table_from_file("/proc/self/mountinfo"), mnt_unref_table};
}

}  // namespace

// realpath() would stat the directory, which fails on a dead mount.
std::string canonical_directory(const std::string& given) {
    const UniqueFd directory(open(given.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory) {
        const int code = errno;
        if (code == ENOENT) {
            throw Error(code,
                        fmt::format("the mount point {} does not exist; create it with mkdir -p", given));
        }
        throw code == ENOTDIR
            ? Error(code,
                    fmt::format("the mount point {} is not a directory; give an empty directory", given))
            : Error::system(code, given).followed_by("; choose another mount point");
    }
    return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", directory.get()));
}

std::optional<MountedFilesystem> mounted_on(const std::string& path) {
    const auto table = mount_table();
    libmnt_fs* topmost =
        table ? mnt_table_find_target(table.get(), path.c_str(), MNT_ITER_BACKWARD) : nullptr;
    if (topmost == nullptr) {
        return std::nullopt;
    }
    return MountedFilesystem{mnt_fs_get_fstype(topmost), mnt_fs_get_devno(topmost)};
}

std::vector<std::string> trusted_mounts() {
    const auto table = mount_table();
    const std::unique_ptr<libmnt_iter, void (*)(libmnt_iter*)> each(mnt_new_iter(MNT_ITER_FORWARD),
                                                                    mnt_free_iter);
    std::vector<std::string> points;
    for (libmnt_fs* mount = nullptr; table && mnt_table_next_fs(table.get(), each.get(), &mount) == 0;) {
        const auto is_of = [mount](uid_t user) {
            return mnt_fs_match_options(mount, fmt::format("user_id={}", user).c_str()) == 1;
        };
        if (MountedFilesystem{mnt_fs_get_fstype(mount)}.is_rdmafs() && (is_of(0) || is_of(geteuid()))) {
            points.emplace_back(mnt_fs_get_target(mount));
        }
    }
    return points;
}

bool is_dead(const std::string& path) {
    struct statfs ignored {};
    return statfs(path.c_str(), &ignored) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

std::string claim_mount_point(const std::string& given) {
    std::string path = canonical_directory(given);
    auto occupant = mounted_on(path);
    if (occupant && occupant->is_rdmafs() && is_dead(path)) {
        detach(path);
        occupant = mounted_on(path);
    }
    // An automounter is waiting for us, and standing in for /sys is what the tree is for.
    if (occupant && occupant->type != "autofs" && occupant->type != "sysfs") {
        throw Error(EBUSY, fmt::format("{} is already mounted ({}); unmount it, or choose another directory",
                                       path, occupant->type));
    }
    return path;
}

void detach(const std::string& path) {
    if (umount2(path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0 || errno != EPERM) {
        return;
    }
    Arguments command{"fusermount3", "-quz", "--", path};
    const std::vector<char*> arguments = as_argv(command);
    pid_t helper = 0;
    if (posix_spawnp(&helper, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0) {
        waitpid(helper, nullptr, 0);
    }
}

}  // namespace rdmafs
