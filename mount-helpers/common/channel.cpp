#include "mount-helpers/common/channel.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstring>
#include <span>

#include "netlink/posix/error.hpp"

namespace rdmafs::channel {
namespace {

std::size_t progress(ssize_t result) {
    if (result > 0) {
        return static_cast<std::size_t>(result);
    }
    throw result < 0 && errno == EAGAIN ? Error(ETIMEDOUT, "the other process does not answer")
                                        : Error(EPIPE, "the other process has hung up");
}

void send_all(int socket, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        bytes = bytes.subspan(
            progress(TEMP_FAILURE_RETRY(::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL))));
    }
}

void receive_all(int socket, std::span<std::byte> bytes) {
    while (!bytes.empty()) {
        bytes = bytes.subspan(progress(TEMP_FAILURE_RETRY(recv(socket, bytes.data(), bytes.size(), 0))));
    }
}

// One byte, with room for one descriptor.
struct Envelope {
    Envelope() {
        header.msg_iov = &part;
        header.msg_iovlen = 1;
        header.msg_control = control.data();
        header.msg_controllen = control.size();
    }
    Envelope(const Envelope&) = delete;
    Envelope& operator=(const Envelope&) = delete;

    char byte = 0;
    iovec part{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{};
};

}  // namespace

pid_t in_child(const std::function<void()>& work) {
    const pid_t pid = checked(fork(), "starting to read");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            work();
        } catch (const std::exception&) {
            _exit(EXIT_FAILURE);
        }
        _exit(EXIT_SUCCESS);
    }
    return pid;
}

void limit_waits(int socket, Duration patience) {
    const timeval limit{std::chrono::ceil<std::chrono::seconds>(patience).count(), 0};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        checked(setsockopt(socket, SOL_SOCKET, direction, &limit, sizeof limit), "configuring a socket");
    }
}

void send(int socket, std::string_view message) {
    const std::uint64_t size = message.size();
    send_all(socket, std::as_bytes(std::span(&size, 1)));
    send_all(socket, std::as_bytes(std::span(message)));
}

std::string receive(int socket) {
    constexpr std::uint64_t longest = std::uint64_t{4} << 30U;
    std::uint64_t size = 0;
    receive_all(socket, std::as_writable_bytes(std::span(&size, 1)));
    if (size > longest) {
        throw Error(EBADMSG, "the other process is not rdmafs");
    }
    std::string message(size, '\0');
    receive_all(socket, std::as_writable_bytes(std::span(message)));
    return message;
}

void send_descriptor(int socket, int descriptor) {
    Envelope envelope;
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    if (descriptor < 0) {
        envelope.header.msg_controllen = 0;
    }
    progress(TEMP_FAILURE_RETRY(sendmsg(socket, &envelope.header, MSG_NOSIGNAL)));
}

UniqueFd receive_descriptor(int socket) {
    Envelope envelope;
    progress(TEMP_FAILURE_RETRY(recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC)));
    if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) {
        throw Error(EMFILE, "a descriptor could not be received");
    }
    int descriptor = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
        std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    }
    return UniqueFd(descriptor);
}

}  // namespace rdmafs::channel
