#include "mount-helpers/rdmafs/mount_point.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {
namespace {

std::string as_in_mountinfo(const std::string& path) {
    std::string escaped;
    for (const char c : path) {
        escaped += c == ' ' || c == '\t' || c == '\n' || c == '\\'
                       ? fmt::format("\\{:03o}", static_cast<int>(c))
                       : std::string{c};
    }
    return escaped;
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
        throw Error(code,
                    code == ENOTDIR
                        ? fmt::format("the mount point {} is not a directory; give an empty directory", given)
                        : fmt::format("{}; choose another mount point", Error::system(code, given).what()));
    }
    return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", directory.get()));
}

std::optional<MountedFilesystem> mounted_on(const std::string& path) {
    const std::string wanted = as_in_mountinfo(path);
    std::optional<MountedFilesystem> topmost;
    std::ifstream mounts("/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        const auto fields = text::split(line, ' ');
        const auto separator = std::find(fields.begin(), fields.end(), "-");
        if (fields.size() > 4 && fields[4] == wanted && fields.end() - separator > 1) {
            topmost = {std::string(separator[1]), std::string(fields[2])};
        }
    }
    return topmost;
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
    std::array<std::string, 4> words{"fusermount3", "-quz", "--", path};
    std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(),
                                   nullptr};
    pid_t helper = 0;
    if (posix_spawnp(&helper, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0) {
        waitpid(helper, nullptr, 0);
    }
}

}  // namespace rdmafs
