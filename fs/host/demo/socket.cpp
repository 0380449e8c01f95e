#include <linux/netlink.h>

#include <algorithm>
#include <deque>

#include "fs/host/demo/demo.hpp"
#include "fs/host/demo/nldev.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::sim {
namespace {

using netlink::Bytes;
using netlink::Command;
using netlink::Message;
using netlink::ReceivedMessage;

constexpr std::size_t buffer_overhead = 320;
constexpr std::size_t one_page = 4096 - buffer_overhead;

Message status(std::uint16_t type, int code, std::uint32_t sequence) {
    return netlink::Message(type).append_header(nlmsgerr{.error = -code}).stamp(0, sequence);
}

class Socket final : public netlink::Transport {
public:
    explicit Socket(std::shared_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

    void send(Bytes datagram) override {
        while (!datagram.empty()) {
            const ReceivedMessage message = netlink::take_message(datagram);
            try {
                serve(message);
            } catch (const Error& refusal) {
                replies_.push_back(status(NLMSG_ERROR, refusal.code(), message.sequence));
            }
        }
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        if (replies_.empty() || replies_.front().size() > buffer.size()) {
            throw Error(EIO, "the simulated kernel has no reply that fits");
        }
        const Message reply = std::move(replies_.front());
        replies_.pop_front();
        std::copy(reply.bytes().begin(), reply.bytes().end(), buffer.begin());
        capacity_ = std::max(capacity_, std::min(buffer.size(), netlink::full_chunk - buffer_overhead));
        continue_dump();
        return reply.size();
    }

private:
    struct Dump {
        Command command;
        std::vector<std::byte> attributes;
        std::uint32_t sequence = 0;
        std::size_t position = 0;
    };

    void serve(const ReceivedMessage& message) {
        const auto command = static_cast<Command>(message.type - netlink::message_type(Command{0}));
        if ((message.flags & NLM_F_DUMP) != 0) {
            if (dump_) {
                refuse(EBUSY);
            }
            dump_ = Dump{command, {message.payload.begin(), message.payload.end()}, message.sequence};
            continue_dump();
            return;
        }
        if (message.type != NLMSG_NOOP) {
            replies_.push_back(reply_to({*kernel_, command, netlink::Attributes(message.payload)})
                                   .stamp(0, message.sequence));
        }
        if ((message.flags & NLM_F_ACK) != 0) {
            replies_.push_back(status(NLMSG_ERROR, 0, message.sequence));
        }
    }

    Message reply_to(const Question& question) {
        const std::lock_guard lock(kernel_->mutex);
        Message reply = answer(question);
        if (reply.size() > one_page) {
            refuse(EMSGSIZE);
        }
        return reply;
    }

    void continue_dump() {
        if (!dump_) {
            return;
        }
        Dump& dump = *dump_;
        const std::lock_guard lock(kernel_->mutex);
        int code = 0;
        try {
            const Question question{*kernel_, dump.command, netlink::Attributes(dump.attributes)};
            if (auto chunk = next_chunk(question, dump.position, capacity_)) {
                replies_.push_back(chunk->stamp(NLM_F_MULTI, dump.sequence));
                return;
            }
        } catch (const Error& refusal) {
            code = refusal.code();
        }
        replies_.push_back(status(NLMSG_DONE, code, dump.sequence));
        dump_.reset();
    }

    std::shared_ptr<Kernel> kernel_;
    std::deque<Message> replies_;
    std::optional<Dump> dump_;
    std::size_t capacity_ = one_page;
};

}  // namespace

netlink::Connector connector(std::shared_ptr<Kernel> kernel) {
    return [kernel = std::move(kernel)] { return std::make_unique<Socket>(kernel); };
}

}  // namespace rdmafs::sim
