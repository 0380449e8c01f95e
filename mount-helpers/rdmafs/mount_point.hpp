#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rdmafs {

struct MountedFilesystem {
    std::string type;
    dev_t device = 0;  // the file system's own while it lives

    [[nodiscard]] bool is_rdmafs() const { return type == "fuse.rdmafs"; }
};

// The topmost mount on a canonical path.
std::optional<MountedFilesystem> mounted_on(const std::string& path);

// Where root or this user has mounted rdmafs, the oldest first.
std::vector<std::string> trusted_mounts();

// Whether a FUSE mount there has lost its daemon.
bool is_dead(const std::string& path);

std::string canonical_directory(const std::string& given);

// The canonical path of a directory that is free to be mounted on. A dead rdmafs is taken off it first.
std::string claim_mount_point(const std::string& given);

// Lazily, so that it cannot fail for being busy.
void detach(const std::string& path);

}  // namespace rdmafs
