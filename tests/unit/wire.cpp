#include "tests/unit/wire.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace rdmafs::test {
namespace {

using netlink::Attr;

std::string padded(std::string bytes) {
    bytes.append((4 - bytes.size() % 4) % 4, '\0');
    return bytes;
}

std::string framed(const Reply& reply, std::uint32_t first_sequence) {
    const nlmsghdr header{static_cast<std::uint32_t>(sizeof(nlmsghdr) + reply.payload.size()), reply.type,
                          reply.flags, first_sequence + static_cast<std::uint32_t>(reply.to_request), 0};
    return padded(bytes_of(header) + reply.payload);
}

class ScriptedSocket final : public netlink::Transport {
public:
    explicit ScriptedSocket(Script& script) : script_(script) { ++script.sockets; }

    void send(netlink::Bytes datagram) override {
        ++script_.sends;
        const std::string bytes(reinterpret_cast<const char*>(datagram.data()), datagram.size());
        nlmsghdr header{};
        for (std::size_t at = 0; at < bytes.size(); at += header.nlmsg_len) {
            bytes.copy(reinterpret_cast<char*>(&header), sizeof header, at);
            script_.requests.push_back({header.nlmsg_type, header.nlmsg_flags, header.nlmsg_seq,
                                        bytes.substr(at + sizeof header, header.nlmsg_len - sizeof header),
                                        largest_receive_});
            first_sequence_ = at == 0 ? header.nlmsg_seq : first_sequence_;
        }
        owes_acknowledgement_ = header.nlmsg_type == NLMSG_NOOP;
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        largest_receive_ = std::max(largest_receive_, buffer.size());
        const std::string datagram = std::exchange(owes_acknowledgement_, false)
                                         ? framed(acknowledgement(0), first_sequence_)
                                         : next_datagram();
        return datagram.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    }

private:
    std::string next_datagram() {
        if (script_.datagrams.empty()) {
            throw std::logic_error("the session waits for a reply that will never come");
        }
        std::string datagram;
        for (const Reply& reply : script_.datagrams.front()) {
            datagram += framed(reply, first_sequence_);
        }
        script_.datagrams.pop_front();
        script_.damage(datagram);
        return datagram;
    }

    Script& script_;
    std::uint32_t first_sequence_ = 0;
    std::size_t largest_receive_ = 0;
    bool owes_acknowledgement_ = false;
};

}  // namespace

std::string attribute(Attr type, const std::string& payload) {
    const nlattr header{static_cast<std::uint16_t>(sizeof(nlattr) + payload.size()),
                        static_cast<std::uint16_t>(type)};
    return padded(bytes_of(header) + payload);
}

std::string nest(Attr type, const std::string& children) {
    return attribute(static_cast<Attr>(static_cast<unsigned>(type) | NLA_F_NESTED), children);
}

std::string string(Attr type, const std::string& text) {
    return attribute(type, text + '\0');
}

std::string u8(Attr type, std::uint8_t value) {
    return attribute(type, bytes_of(value));
}

std::string u32(Attr type, std::uint32_t value) {
    return attribute(type, bytes_of(value));
}

std::string u64(Attr type, std::uint64_t value) {
    return attribute(type, bytes_of(value));
}

Reply data(const std::string& payload, int to_request) {
    return {NLMSG_MIN_TYPE, payload, to_request};
}

Reply acknowledgement(int error, int to_request) {
    return {NLMSG_ERROR, bytes_of(nlmsgerr{.error = -error}), to_request, NLM_F_CAPPED};
}

Reply done(int error) {
    return {NLMSG_DONE, bytes_of(-error), 0, NLM_F_MULTI};
}

netlink::Connector Script::connector() {
    return [this] { return std::make_unique<ScriptedSocket>(*this); };
}

}  // namespace rdmafs::test
