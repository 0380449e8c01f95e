#include "fs/host/saved/saved_netlink.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <deque>
#include <memory>

#include "fs/host/status_message.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

using netlink::Attr;
using netlink::Command;
using netlink::Message;

class SavedSocket final : public netlink::Transport {
public:
    explicit SavedSocket(std::vector<std::string> devices) : devices_(std::move(devices)) {}

    void send(netlink::Bytes datagram) override {
        while (!datagram.empty()) {
            const netlink::ReceivedMessage request = netlink::take_message(datagram);
            for (Message& reply : answer(request)) {
                replies_.push_back(reply.stamp(0, request.sequence));
            }
        }
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        if (replies_.empty() || replies_.front().size() > buffer.size()) {
            throw Error(EIO, "the saved host has no reply that fits");
        }
        const Message reply = std::move(replies_.front());
        replies_.pop_front();
        std::copy(reply.bytes().begin(), reply.bytes().end(), buffer.begin());
        return reply.size();
    }

private:
    [[nodiscard]] Message name_of(std::uint32_t index) const {
        return Message(Command::get, DeviceIndex{index}).put(Attr::dev_name, devices_[index]);
    }

    [[nodiscard]] std::vector<Message> answer(const netlink::ReceivedMessage& request) const {
        const auto command = static_cast<Command>(request.type - netlink::message_type(Command{0}));
        const bool dump = (request.flags & NLM_F_DUMP) != 0;
        // The tables that every kernel has are there, and empty.
        const bool basic_table = command >= Command::res_qp_get && command <= Command::res_pd_get;
        if (dump && (command == Command::get || basic_table)) {
            std::vector<Message> replies;
            for (std::uint32_t index = 0; !basic_table && index < devices_.size(); ++index) {
                replies.push_back(name_of(index));
            }
            replies.push_back(netlink::status_message(NLMSG_DONE, 0));
            return replies;
        }
        const auto index = netlink::Attributes(request.payload).get<std::uint32_t>(Attr::dev_index);
        if (index && *index < devices_.size() &&
            (command == Command::get || command == Command::port_get || command == Command::res_get)) {
            return {name_of(*index).nest(Attr::res_summary, [] {})};
        }
        return {netlink::status_message(NLMSG_ERROR, request.type == NLMSG_NOOP ? 0 : EINVAL)};
    }

    std::vector<std::string> devices_;
    std::deque<Message> replies_;
};

}  // namespace

netlink::Connector saved_netlink(std::vector<std::string> devices) {
    return [devices = std::move(devices)] { return std::make_unique<SavedSocket>(devices); };
}

}  // namespace rdmafs
