// bench-bare-dump: dumps every device's CM ids and prints how many there were, decoding nothing.
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "program.h"

namespace {

// The kernel sizes a dump's chunks by the largest buffer that the socket has been read into.
constexpr size_t largest_chunk = 32768;

template <class Visit>
void each_attribute(const void* payload, size_t size, Visit visit) {
    const char* end = static_cast<const char*>(payload) + size;
    for (const auto* attribute = static_cast<const nlattr*>(payload);
         mnl_attr_ok(attribute, static_cast<int>(end - reinterpret_cast<const char*>(attribute)));
         attribute = mnl_attr_next(attribute)) {
        visit(attribute);
    }
}

// Visits the attributes of one type in every message of a dump.
template <class Visit>
void dump(mnl_socket* socket, int command, std::optional<uint32_t> device, uint16_t wanted, Visit visit) {
    alignas(nlmsghdr) std::array<char, largest_chunk> buffer{};
    nlmsghdr* request = mnl_nlmsg_put_header(buffer.data());
    request->nlmsg_type = static_cast<uint16_t>(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command));
    request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
    if (device) {
        mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, *device);
    }
    bench::check(mnl_socket_sendto(socket, request, request->nlmsg_len) > 0, "send");

    for (;;) {
        int left = static_cast<int>(mnl_socket_recvfrom(socket, buffer.data(), buffer.size()));
        bench::check(left > 0, "receive");
        for (const nlmsghdr* reply = request; mnl_nlmsg_ok(reply, left);
             reply = mnl_nlmsg_next(reply, &left)) {
            const void* payload = mnl_nlmsg_get_payload(reply);
            if (reply->nlmsg_type == NLMSG_DONE || reply->nlmsg_type == NLMSG_ERROR) {
                errno = -*static_cast<const int*>(payload);
                bench::check(errno == 0, "dump");
                return;
            }
            each_attribute(payload, mnl_nlmsg_get_payload_len(reply), [&](const nlattr* attribute) {
                if (mnl_attr_get_type(attribute) == wanted) {
                    visit(attribute);
                }
            });
        }
    }
}

void count_ids(const bench::Arguments& arguments) {
    bench::require(arguments.empty(), "takes no arguments");
    const std::unique_ptr<mnl_socket, decltype(&mnl_socket_close)> socket(mnl_socket_open(NETLINK_RDMA),
                                                                          mnl_socket_close);
    bench::check(socket && mnl_socket_bind(socket.get(), 0, MNL_SOCKET_AUTOPID) == 0, "RDMA netlink");

    // Listing the devices also primes the socket.
    std::vector<uint32_t> devices;
    dump(socket.get(), RDMA_NLDEV_CMD_GET, std::nullopt, RDMA_NLDEV_ATTR_DEV_INDEX,
         [&](const nlattr* index) { devices.push_back(mnl_attr_get_u32(index)); });

    size_t rows = 0;
    for (const uint32_t device : devices) {
        dump(socket.get(), RDMA_NLDEV_CMD_RES_CM_ID_GET, device, RDMA_NLDEV_ATTR_RES_CM_ID,
             [&](const nlattr* table) {
                 each_attribute(mnl_attr_get_payload(table), mnl_attr_get_payload_len(table),
                                [&](const nlattr*) { ++rows; });
             });
    }
    bench::say(std::to_string(rows) + "\n");
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, count_ids);
}
