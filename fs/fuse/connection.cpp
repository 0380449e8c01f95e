#include "fs/fuse/connection.hpp"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <climits>

#include "formatters/parse.hpp"
#include "fs/fuse/libfuse.hpp"
#include "netlink/posix/at_exit.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::fuse {
namespace {

std::string as_one_line(const UniqueFd& file) {
    std::array<char, std::size_t{2} * PATH_MAX> bytes{};
    const ssize_t length = std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), 0), 0);
    std::string line(text::trimmed({bytes.data(), static_cast<std::size_t>(length)}));
    std::ranges::replace(line, '\n', ' ');
    return line;
}

}  // namespace

UniqueFd open_device() {
    UniqueFd device(open("/dev/fuse", O_RDWR | O_CLOEXEC));
    if (!device) {
        const Error cause = Error::system(errno, "cannot open /dev/fuse");
        const bool forbidden = cause.code() == EACCES || cause.code() == EPERM;
        throw cause.followed_by(forbidden ? "; run as root, or have root do `chmod 666 /dev/fuse`"
                                          : "; run `modprobe fuse`, or give the container /dev/fuse");
    }
    return device;
}

UniqueFd mount(const std::string& mount_point, const std::vector<std::string>& options,
               const std::string& cure) {
    open_device();
    // libfuse and fusermount3 explain a failure only on standard error.
    const UniqueFd original(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
    const UniqueFd errors(memfd_create("errors", MFD_CLOEXEC));
    dup2(errors.get(), STDERR_FILENO);
    const AtExit restore([&] { dup2(original.get(), STDERR_FILENO); });

    const SessionHandle session = [&] {
        try {
            return new_session({}, nullptr, options);
        } catch (const Error&) {
            throw Error(EINVAL, as_one_line(errors) + "; check the mount options");
        }
    }();
    if (fuse_session_mount(session.get(), mount_point.c_str()) != 0) {
        throw Error(EPERM, "cannot mount on " + mount_point + " (" + as_one_line(errors) + "); " + cure);
    }
    return UniqueFd(
        checked(fcntl(fuse_session_fd(session.get()), F_DUPFD_CLOEXEC, 0), "keeping the FUSE connection"));
}

UniqueFd clone(int connection) {
    UniqueFd copy = open_device();
    auto original = static_cast<std::uint32_t>(connection);
    checked(ioctl(copy.get(), FUSE_DEV_IOC_CLONE, &original), "cloning the FUSE connection");
    return copy;
}

}  // namespace rdmafs::fuse
