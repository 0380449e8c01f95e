#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "netlink/posix/error.hpp"

namespace rdmafs {

class UniqueFd {
public:
    UniqueFd() = default;
    explicit UniqueFd(int fd) : fd_(fd) {}
    UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
    UniqueFd& operator=(UniqueFd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~UniqueFd() { reset(); }

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1) {
        if (fd_ >= 0) {
            ::close(fd_);
        }
        fd_ = fd;
    }

private:
    int fd_ = -1;
};

inline UniqueFd checked(UniqueFd opened, std::string_view doing) {
    checked(opened.get(), doing);
    return opened;
}

// For a process and the child that it is about to fork.
struct SocketPair {
    SocketPair() {
        std::array<int, 2> ends{};
        checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "creating a socket pair");
        parents_end.reset(ends[0]);
        childs_end.reset(ends[1]);
    }

    UniqueFd parents_end;
    UniqueFd childs_end;
};

}  // namespace rdmafs
