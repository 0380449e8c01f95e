#include "fs/host/kernel/network_namespace.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <future>

#include "fs/host/directory_tree.hpp"
#include "fs/host/host.hpp"
#include "netlink/posix/at_exit.hpp"

namespace rdmafs {
namespace {

std::uint64_t own_cookie() {
    constexpr int netns_cookie = 71;  // SO_NETNS_COOKIE, which older headers lack
    const UniqueFd any(checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "opening a socket"));
    std::uint64_t cookie = 0;
    socklen_t size = sizeof cookie;
    getsockopt(any.get(), SOL_SOCKET, netns_cookie, &cookie, &size);
    return cookie;
}

}  // namespace

NetworkNamespace::NetworkNamespace(std::string path) : path_(std::move(path)) {
    try {
        enter([this](Identity identity) { identity_ = identity; });
    } catch (const Error& error) {
        const bool denied = error.code() == EPERM || error.code() == EACCES;
        throw Error(error.code(),
                    "netns=" + path_ +
                        (denied ? " cannot be entered; that takes root with CAP_SYS_ADMIN"
                                : " is no network namespace; give /run/netns/NAME or /proc/PID/ns/net"));
    }
}

void NetworkNamespace::enter(const std::function<void(Identity)>& action) const {
    const UniqueFd home(
        checked(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), "our own network namespace"));
    checked(setns(home.get(), CLONE_NEWNET), "making sure of the way back");
    const AtExit way_back([&] { setns(home.get(), CLONE_NEWNET); });
    struct stat status {};
    {
        const UniqueFd target(
            checked(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), path_));
        checked(fstat(target.get(), &status), path_);
        checked(setns(target.get(), CLONE_NEWNET), path_);
    }
    action({status.st_ino, own_cookie()});
}

void NetworkNamespace::visit(const std::function<void()>& action) const {
    bool entered = false;
    try {
        enter([&](Identity identity) {
            entered = identity == identity_;
            if (entered) {
                action();
            }
        });
    } catch (const Error& error) {
        if (entered || !tells_of_end(error)) {
            throw;
        }
    }
    if (!entered) {
        throw Error(ENODEV, "the network namespace " + path_ + " has ended");
    }
}

// A path refuses to be opened, too, while its process exits, and once `ip netns delete` has unmounted it.
bool NetworkNamespace::tells_of_end(const Error& error) const {
    if (error.code() != EACCES) {
        return error.code() == ENOENT || error.code() == EINVAL;
    }
    struct statfs found {};
    return statfs(path_.c_str(), &found) == 0 ? found.f_type != NSFS_MAGIC : errno == ENOENT;
}

// In a mount namespace that ends with its thread, which leaves the mount to its descriptor alone.
std::shared_ptr<const FileTree> NetworkNamespace::mount_sysfs() const {
    std::shared_ptr<const FileTree> sysfs;
    const auto mount_it = [&] {
        checked(unshare(CLONE_NEWNS), "creating a mount namespace for netns=");
        checked(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr),
                "keeping our mounts from the host");
        checked(mount("sysfs", "/sys/class", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr),
                "mounting the namespace's sysfs");
        sysfs = std::make_shared<DirectoryTree>("/sys/class", std::string(infiniband_class));
    };
    std::async(std::launch::async, [&] { visit(mount_it); }).get();
    return sysfs;
}

}  // namespace rdmafs
