#include "mount-helpers/common/succession.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <filesystem>

#include "mount-helpers/common/channel.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// Readers wait while the old keeper waits for the new one, but not the other way round.
constexpr std::chrono::seconds patience_with_successor{10};
constexpr std::chrono::seconds patience_with_predecessor{60};

UniqueFd new_socket(int flags = 0) {
    return UniqueFd(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "creating a socket"));
}

// `call` is bind or connect.
int at_path(decltype(connect) call, const UniqueFd& socket, const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.size() >= sizeof address.sun_path) {
        throw Error(ENAMETOOLONG, fmt::format("--socket={} is too long; give at most {} bytes", path,
                                              sizeof address.sun_path - 1));
    }
    path.copy(static_cast<char*>(address.sun_path), path.size());
    return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

void require_our_user(const UniqueFd& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    checked(getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "identifying a process");
    if (peer.uid != geteuid()) {
        throw Error(EPERM, fmt::format("the other process belongs to uid {}", peer.uid));
    }
}

void require_same_terms(const Terms& old_terms, const Terms& new_terms) {
    for (const auto& [name, value] : new_terms) {
        if (const auto old = old_terms.find(name); old != old_terms.end() && old->second != value) {
            throw Error(EINVAL, fmt::format("a change of {} takes a new mount, so restart rdmafs", name));
        }
    }
}

}  // namespace

UniqueFd listen_for_successors(const std::string& path) {
    if (std::error_code ignored; std::filesystem::is_socket(path, ignored) &&
                                 at_path(connect, new_socket(SOCK_NONBLOCK), path) != 0 &&
                                 errno == ECONNREFUSED) {
        unlink(path.c_str());
    }
    UniqueFd listener = new_socket(SOCK_NONBLOCK);
    checked(fchmod(listener.get(), S_IRUSR | S_IWUSR), path);  // bind() gives the file this mode
    if (at_path(bind, listener, path) != 0) {
        throw Error::system(errno, "--socket=" + path)
            .followed_by("; give a new name in a directory of your own");
    }
    checked(listen(listener.get(), SOMAXCONN), path);
    return listener;
}

Successor::Successor(int listener, const Terms& terms)
    : socket_(checked(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), "accepting a caller")) {
    require_our_user(socket_);
    channel::limit_waits(fd(), patience_with_successor);
    channel::send(fd(), codec::to_bytes(terms));
    channel::receive(fd());
}

void Successor::refuse(const std::string& reason) const {
    channel::send(fd(), codec::to_bytes(Legacy{.refusal = reason}));
}

pid_t Successor::bequeath(const Legacy& legacy, const Holdings<int>& holdings) const {
    channel::send(fd(), codec::to_bytes(legacy));
    for (const int each :
         {holdings.connection, holdings.listener, holdings.uevents, holdings.standard_error}) {
        channel::send_descriptor(fd(), each);
    }
    return std::stoi(channel::receive(fd()));
}

void Successor::say_farewell() const {
    channel::send(fd(), {});
}

Predecessor::Predecessor(const std::string& path, const Terms& terms) : socket_(new_socket()) {
    channel::limit_waits(socket_.get(), patience_with_predecessor);
    if (at_path(connect, socket_, path) != 0) {
        throw Error::system(errno, "no rdmafs answers on " + path)
            .followed_by("; it must have been started with that --socket");
    }
    require_our_user(socket_);
    require_same_terms(codec::from_bytes<Terms>(channel::receive(socket_.get())), terms);
    channel::send(socket_.get(), {});
    legacy = codec::from_bytes<Legacy>(channel::receive(socket_.get()));
    if (!legacy.refusal.empty()) {
        throw Error(EBUSY, legacy.refusal);
    }
    for (UniqueFd* each :
         {&holdings.connection, &holdings.listener, &holdings.uevents, &holdings.standard_error}) {
        *each = channel::receive_descriptor(socket_.get());
    }
}

void Predecessor::relieve() {
    channel::send(socket_.get(), std::to_string(getpid()));
    channel::receive(socket_.get());
}

}  // namespace rdmafs
