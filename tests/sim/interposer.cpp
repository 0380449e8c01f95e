#include "tests/sim/interposer.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

namespace rdmafs::scenario {
namespace {

using netlink::Bytes;
using netlink::Command;
using netlink::Message;
using netlink::ReceivedMessage;

class InterposedSocket final : public netlink::Transport {
public:
    InterposedSocket(std::unique_ptr<Transport> inner, Interposer interposer)
        : inner_(std::move(inner)), interposer_(std::move(interposer)) {}

    void send(Bytes datagram) override {
        pause();
        std::vector<std::byte> admitted;
        while (!datagram.empty()) {
            const Message request = screen(netlink::take_message(datagram));
            admitted.insert(admitted.end(), request.bytes().begin(), request.bytes().end());
        }
        if (dumping_) {
            pause();
        }
        inner_->send(admitted);
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        if (dumping_) {
            pause();
        }
        Bytes datagram = buffer.first(inner_->receive(buffer));
        const std::size_t size = datagram.size();
        const ReceivedMessage reply = netlink::take_message(datagram);
        const auto deliver = [&](Message message) {
            const Bytes bytes = message.stamp(reply.flags, reply.sequence).bytes();
            std::copy(bytes.begin(), bytes.end(), buffer.begin());
            return bytes.size();
        };
        if (reply.type != NLMSG_ERROR && reply.type != NLMSG_DONE) {
            const auto other = interposer_.rewrite ? interposer_.rewrite(reply) : std::nullopt;
            return other && other->size() <= buffer.size() ? deliver(*other) : size;
        }
        dumping_ = false;
        const auto refusal = refusals_.extract(reply.sequence);
        return refusal ? deliver(refusal.mapped()) : size;
    }

private:
    void pause() const {
        if (interposer_.pause) {
            interposer_.pause();
        }
    }

    // A refused request becomes a no-op, whose acknowledgement keeps its place among the replies.
    Message screen(const ReceivedMessage& request) {
        const bool dump = (request.flags & NLM_F_DUMP) != 0;
        const auto command = static_cast<Command>(request.type - netlink::message_type(Command{0}));
        const netlink::Attributes attributes(request.payload);
        const int code = request.type != NLMSG_NOOP && interposer_.admit
                             ? interposer_.admit(command, attributes, dump)
                             : 0;
        if (code == 0) {
            dumping_ |= dump;
            Message same(request.type);
            if (!request.payload.empty()) {
                same.append(request.payload);
            }
            return same.stamp(request.flags, request.sequence);
        }
        // A dump that has got as far as its device says in NLMSG_DONE how it failed.
        const std::uint16_t type =
            dump && attributes.has(netlink::Attr::dev_index) ? NLMSG_DONE : NLMSG_ERROR;
        refusals_.emplace(request.sequence, netlink::Message(type).append_header(nlmsgerr{.error = -code}));
        return Message(NLMSG_NOOP).stamp(NLM_F_REQUEST | NLM_F_ACK, request.sequence);
    }

    std::unique_ptr<Transport> inner_;
    Interposer interposer_;
    std::map<std::uint32_t, Message> refusals_;  // by sequence number
    bool dumping_ = false;
};

}  // namespace

netlink::Connector interpose(netlink::Connector inner, Interposer interposer) {
    return [inner = std::move(inner), interposer = std::move(interposer)] {
        return std::make_unique<InterposedSocket>(inner(), interposer);
    };
}

}  // namespace rdmafs::scenario
