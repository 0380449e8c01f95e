#include "mount-helpers/common/background.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <thread>

#include "formatters/escape.hpp"
#include "fs/host/directory_tree.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

void fill_standard_streams(int flags) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDWR | flags);
        }
    }
}

void leave_the_caller() {
    setsid();
    checked(chdir("/"), "changing to /");
    // All of our own are close-on-exec, and none that was inherited can be.
    const UniqueFd null(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "opening /dev/null"));
    for (const int fd : open_descriptors()) {
        if (fd <= STDERR_FILENO) {
            dup2(null.get(), fd);
        } else if (fcntl(fd, F_GETFD) == 0) {
            close(fd);
        }
    }
}

void become_orphan() {
    const pid_t parent = getpid();
    if (checked(fork(), "starting the keeper") != 0) {
        _exit(EXIT_SUCCESS);
    }
    while (getppid() == parent) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void notify_service_manager(std::string_view news) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the keeper has one thread
    const char* variable = std::getenv("NOTIFY_SOCKET");
    const std::string_view path = variable != nullptr ? variable : "";
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.empty() || path.size() > sizeof address.sun_path) {
        return;
    }
    path.copy(static_cast<char*>(address.sun_path), path.size());
    address.sun_path[0] = path[0] == '@' ? '\0' : path[0];
    const UniqueFd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sendto(sender.get(), news.data(), news.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

void tell_user(std::string_view program, std::string_view message) {
    const std::string line = std::string(program) + ": " + text::printable(message) + '\n';
    // A failure has nowhere to be reported.
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace rdmafs
