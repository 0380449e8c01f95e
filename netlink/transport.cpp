#include "netlink/transport.hpp"

#include <libmnl/libmnl.h>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

class KernelSocket final : public Transport {
public:
    explicit KernelSocket(int protocol)
        : socket_(mnl_socket_open2(protocol, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close) {
        if (!socket_) {
            throw Error::system(errno, "opening a netlink socket");
        }
        checked(mnl_socket_bind(socket_.get(), 0, MNL_SOCKET_AUTOPID), "binding a netlink socket");
        // Both only improve error replies, so a kernel may refuse them.
        int on = 1;
        mnl_socket_setsockopt(socket_.get(), NETLINK_CAP_ACK, &on, sizeof on);
        mnl_socket_setsockopt(socket_.get(), NETLINK_EXT_ACK, &on, sizeof on);
    }

    void send(Bytes datagram) override {
        checked(mnl_socket_sendto(socket_.get(), datagram.data(), datagram.size()), "sending to netlink");
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        const ssize_t size = mnl_socket_recvfrom(socket_.get(), buffer.data(), buffer.size());
        if (size < 0 && errno == EAGAIN) {
            throw Error(EIO, "the kernel sent no netlink reply");
        }
        return static_cast<std::size_t>(checked(size, "receiving from netlink"));
    }

private:
    std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket_;
};

}  // namespace

Connector connector_to(int protocol) {
    return [protocol] { return std::make_unique<KernelSocket>(protocol); };
}

}  // namespace rdmafs::netlink
