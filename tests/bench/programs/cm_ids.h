// Makes CM ids. The kernel numbers and lists an id once it is bound to a device's address.
#pragma once

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include <cstring>
#include <memory>

#include "program.h"

namespace bench {

using CmId = std::unique_ptr<rdma_cm_id, decltype(&rdma_destroy_id)>;

class IdMaker {
public:
    explicit IdMaker(const std::string& address) {
        check(channel_ != nullptr, "RDMA CM");
        require(inet_pton(AF_INET, address.c_str(), &address_) == 1, address + " is not an IPv4 address");
    }

    [[nodiscard]] CmId bound_to(uint16_t port) const {
        rdma_cm_id* made = nullptr;
        check(rdma_create_id(channel_.get(), &made, nullptr, RDMA_PS_TCP) == 0, "create an id");
        CmId id(made, rdma_destroy_id);

        const sockaddr_in ipv4{
            .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = address_, .sin_zero = {}};
        sockaddr address{};
        std::memcpy(&address, &ipv4, sizeof address);
        check(rdma_bind_addr(id.get(), &address) == 0, "bind an id");
        return id;
    }

private:
    std::unique_ptr<rdma_event_channel, decltype(&rdma_destroy_event_channel)> channel_{
        rdma_create_event_channel(), rdma_destroy_event_channel};
    in_addr address_{};
};

}  // namespace bench
