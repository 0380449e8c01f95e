#include "netlink/session.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <utility>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

// NLMSG_ERROR and NLMSG_DONE both begin with 0 or a negative errno.
int errno_in(const ReceivedMessage& message) {
    constexpr int max_errno = 4095;
    const auto status = prefix_as<int>(message.payload);
    if (status > 0 || status < -max_errno) {
        throw_malformed("its status is no errno");
    }
    return -status;
}

Error refusal(const ReceivedMessage& message) {
    const int code = errno_in(message);
    std::string explanation = std::generic_category().message(code);
    constexpr std::uint16_t has_text = NLM_F_CAPPED | NLM_F_ACK_TLVS;
    if ((message.flags & has_text) == has_text && message.payload.size() > sizeof(nlmsgerr)) {
        if (const auto text =
                Attributes(message.payload.subspan(sizeof(nlmsgerr))).text(Attr{NLMSGERR_ATTR_MSG})) {
            explanation += " (" + *text + ")";
        }
    }
    return {code, explanation};
}

bool is_status(const ReceivedMessage& message) {
    return message.type == NLMSG_ERROR || message.type == NLMSG_DONE;
}

}  // namespace

class Session::Channel {
public:
    Channel(std::unique_ptr<Transport> transport, std::size_t chunk_size, const Observer& observe)
        : transport_(std::move(transport)), buffer_(chunk_size), observe_(observe) {}

    // Numbers the requests consecutively, and returns the first number.
    std::uint32_t send(std::span<Message> requests, std::uint16_t flags) {
        const std::uint32_t first = next_sequence_;
        outgoing_.clear();
        for (Message& request : requests) {
            const Bytes bytes = request.stamp(NLM_F_REQUEST | flags, next_sequence_++).bytes();
            outgoing_.insert(outgoing_.end(), bytes.begin(), bytes.end());
        }
        observe_(requests.size());
        transport_->send(outgoing_);
        return first;
    }

    // Replies are matched by sequence alone: the kernel answers some commands with another's type.
    ReceivedMessage receive(std::uint32_t sequence) {
        for (;;) {
            if (unread_.empty()) {
                unread_ = Bytes(buffer_).first(transport_->receive(buffer_));
                primed_ = true;
            }
            if (const ReceivedMessage message = take_message(unread_); message.sequence == sequence) {
                return message;
            }
        }
    }

    // A dump's first chunk is built during the send, and is small unless the socket has received before.
    void prime() {
        if (!primed_) {
            const std::uint32_t sequence = next_sequence_++;
            transport_->send(Message(NLMSG_NOOP).stamp(NLM_F_REQUEST | NLM_F_ACK, sequence).bytes());
            receive(sequence);
        }
    }

    // The kernel learns of the size at the next receive, and never forgets it.
    void widen(std::size_t chunk_size) {
        if (unread_.empty()) {
            buffer_.resize(std::max(buffer_.size(), chunk_size));
        }
    }

    [[nodiscard]] std::size_t chunk_size() const { return buffer_.size(); }

private:
    std::unique_ptr<Transport> transport_;
    std::vector<std::byte> buffer_;
    std::vector<std::byte> outgoing_;
    Bytes unread_;
    const Observer& observe_;
    std::uint32_t next_sequence_ = 1;
    bool primed_ = false;
};

Session::Session(Connector connect, Observer observe, Clock now)
    : connect_(std::move(connect)),
      observe_(observe ? std::move(observe) : Observer([](std::size_t) {})),
      now_(std::move(now)) {}

Session::~Session() = default;

std::unique_ptr<Session::Channel> Session::take_channel(std::size_t chunk_size) {
    if (idle_ && chunk_size == full_chunk) {
        return std::move(idle_);
    }
    return std::make_unique<Channel>(connect_(), chunk_size, observe_);
}

void Session::keep(std::unique_ptr<Channel> channel) {
    if (channel->chunk_size() == full_chunk) {
        idle_ = std::move(channel);
    }
}

void Session::close() {
    idle_.reset();
}

int Session::errno_for(Message request) {
    return ask_each({&request, 1}, [](const Attributes&) {}).front();
}

std::vector<int> Session::ask_each(std::span<Message> requests, const ReplyHandler& handle) {
    auto channel = take_channel(full_chunk);
    std::uint32_t sequence = channel->send(requests, 0);
    std::vector<int> codes(requests.size());
    for (int& code : codes) {
        const ReceivedMessage reply = channel->receive(sequence++);
        if (!is_status(reply)) {
            handle(Attributes(
                reply.payload.subspan(std::min(requests.front().header_size(), reply.payload.size()))));
            continue;
        }
        code = errno_in(reply);
        if (code == 0) {
            throw_malformed("an acknowledgement came in place of a reply");
        }
    }
    keep(std::move(channel));
    return codes;
}

void Session::command(Message request) {
    auto channel = take_channel(full_chunk);
    const std::uint32_t sequence = channel->send({&request, 1}, NLM_F_ACK);
    ReceivedMessage reply = channel->receive(sequence);
    while (!is_status(reply)) {
        reply = channel->receive(sequence);
    }
    if (errno_in(reply) != 0) {
        throw refusal(reply);
    }
    keep(std::move(channel));
}

// An unknown command is refused by NLMSG_ERROR. A known one misses its device, and says so in NLMSG_DONE.
bool Session::can_dump(Command command) {
    auto channel = take_channel(full_chunk);
    Message request(command);
    const ReceivedMessage reply = channel->receive(channel->send({&request, 1}, NLM_F_DUMP));
    if (reply.type == NLMSG_ERROR && errno_in(reply) != EINVAL) {
        throw refusal(reply);
    }
    if (is_status(reply)) {
        keep(std::move(channel));
    }
    return reply.type != NLMSG_ERROR;
}

Session::Dump::Dump(Session& session, Message request, std::size_t chunk_size)
    : session_(session), channel_(session.take_channel(chunk_size)) {
    channel_->prime();
    const auto start = session_.now_();
    sequence_ = channel_->send({&request, 1}, NLM_F_DUMP);
    queued_ = {channel_->chunk_size(), session_.now_() - start};
    session_.report_progress();
}

Session::Dump::~Dump() = default;

std::optional<Bytes> Session::Dump::next(std::size_t chunk_size) {
    if (!channel_) {
        return std::nullopt;
    }
    channel_->widen(chunk_size);
    const auto start = session_.now_();
    const ReceivedMessage message = channel_->receive(sequence_);
    received_ = std::exchange(queued_, {channel_->chunk_size(), session_.now_() - start});
    session_.report_progress();
    disturbed_ |= (message.flags & NLM_F_DUMP_INTR) != 0;
    if (!is_status(message)) {
        return message.payload;
    }
    if (errno_in(message) != 0) {
        throw refusal(message);
    }
    session_.keep(std::move(channel_));
    return std::nullopt;
}

}  // namespace rdmafs::netlink
