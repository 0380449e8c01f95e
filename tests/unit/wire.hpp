#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "netlink/transport.hpp"

// Netlink's bytes, made without the product's encoder, and a socket that plays them back.
namespace rdmafs::test {

template <class T>
std::string bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline netlink::Bytes view_of(const std::string& bytes) {
    return std::as_bytes(std::span(bytes));
}

std::string attribute(netlink::Attr type, const std::string& payload);
std::string nest(netlink::Attr type, const std::string& children);
std::string string(netlink::Attr type, const std::string& text);
std::string u8(netlink::Attr type, std::uint8_t value);
std::string u32(netlink::Attr type, std::uint32_t value);
std::string u64(netlink::Attr type, std::uint64_t value);

struct Reply {
    std::uint16_t type = 0;
    std::string payload;
    int to_request = 0;  // counted from the first request of the last send
    std::uint16_t flags = 0;
};

Reply data(const std::string& payload, int to_request = 0);
Reply acknowledgement(int error, int to_request = 0);
Reply done(int error = 0);

// A socket that acknowledges NLMSG_NOOP by itself, and otherwise delivers `datagrams` in order.
struct Script {
    struct Request {
        std::uint16_t type = 0;
        std::uint16_t flags = 0;
        std::uint32_t sequence = 0;
        std::string payload;
        std::size_t largest_receive = 0;  // on its socket so far, which sizes a dump's first chunk
    };

    std::deque<std::vector<Reply>> datagrams;
    std::function<void(std::string&)> damage = [](std::string&) {};

    std::vector<Request> requests;
    int sends = 0;
    int sockets = 0;

    netlink::Connector connector();
};

}  // namespace rdmafs::test
