#pragma once

// The oldest API that has all we use, and so the same on every libfuse 3.
#define FUSE_USE_VERSION 31  // NOLINT(cppcoreguidelines-macro-usage)
#include <fuse_lowlevel.h>

#include <memory>
#include <string>
#include <vector>

#include "netlink/posix/unique_fd.hpp"

namespace rdmafs::fuse {

using SessionHandle = std::unique_ptr<fuse_session, void (*)(fuse_session*)>;

SessionHandle new_session(const fuse_lowlevel_ops& operations, void* user_data,
                          const std::vector<std::string>& options = {});

// A session on a connection that is mounted already.
SessionHandle adopt_connection(UniqueFd connection, const fuse_lowlevel_ops& operations, void* user_data);

}  // namespace rdmafs::fuse
