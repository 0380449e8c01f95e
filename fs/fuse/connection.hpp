#pragma once

#include <string>
#include <vector>

#include "netlink/posix/unique_fd.hpp"

// Connections to the kernel's FUSE driver. Each function throws a message for the user.
namespace rdmafs::fuse {

UniqueFd open_device();

// Mounts, through fusermount3 if need be. `options` are libfuse's, unescaped.
// libfuse gives no errno, so the caller says what would `cure` a refusal. Closing the result unmounts
// nothing.
UniqueFd mount(const std::string& mount_point, const std::vector<std::string>& options,
               const std::string& cure);

// Another descriptor for the same connection, with a queue of its own. When it is closed, the requests
// that were read from it fail; with a plain dup() their senders would hang for ever.
UniqueFd clone(int connection);

}  // namespace rdmafs::fuse
