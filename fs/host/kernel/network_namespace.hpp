#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "fs/host/file_tree.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

// Another network namespace. Whatever holds one open keeps a dead pod's devices from the host, so it is
// opened by its path for each visit. A mount of sysfs does not hold it.
class NetworkNamespace {
public:
    // Throws a message for the user.
    explicit NetworkNamespace(std::string path);

    // Runs the action with the calling thread inside. Throws ENODEV if the path no longer leads there.
    void visit(const std::function<void()>& action) const;

    [[nodiscard]] std::shared_ptr<const FileTree> mount_sysfs() const;

private:
    // Inode numbers are soon used again. Cookies, which Linux has from 5.14, never are.
    using Identity = std::pair<ino_t, std::uint64_t>;

    void enter(const std::function<void(Identity)>& action) const;
    [[nodiscard]] bool tells_of_end(const Error& error) const;

    std::string path_;
    Identity identity_;
};

}  // namespace rdmafs
