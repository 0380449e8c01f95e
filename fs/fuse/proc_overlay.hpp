#pragma once

#include <string>
#include <vector>

#include "netlink/posix/unique_fd.hpp"

namespace rdmafs::fuse {

// Where the real procfs is to be bound, inside the overlay.
inline constexpr const char* real_proc_directory = ".proc";

// Serves a /proc with rdma_cm in it, until it is unmounted. procfs takes no new files and refuses
// overlayfs, so this lists whatever the real one has, as links to it. The exceptions are `directories`,
// which are to be bound in: sysctl refuses a /proc/sys that is a link.
void serve_proc_overlay(UniqueFd connection, const std::vector<std::string>& directories);

// The directories of /proc that are not processes.
std::vector<std::string> proc_directories();

}  // namespace rdmafs::fuse
