#pragma once

#include "netlink/unique_fd.hpp"

namespace rdmafs::fuse {

// Where the real procfs is to be bound, inside the overlay.
inline constexpr const char* real_proc_directory = ".proc";

// Serves a /proc with rdma_cm in it, until it is unmounted. procfs takes no new files and refuses
// overlayfs, so this lists whatever the real one has, as links to it.
void serve_proc_overlay(UniqueFd connection);

}  // namespace rdmafs::fuse
