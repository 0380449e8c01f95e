#include "netlink/message.hpp"

#include <libmnl/libmnl.h>

#include <algorithm>

namespace rdmafs::netlink {
namespace {

constexpr std::size_t usual_size = 64;

nlmsghdr* header_of(std::vector<std::byte>& buffer) {
    return reinterpret_cast<nlmsghdr*>(buffer.data());
}

}  // namespace

Message::Message(std::uint16_t type) {
    buffer_.reserve(usual_size);
    buffer_.resize(sizeof(nlmsghdr));
    mnl_nlmsg_put_header(buffer_.data())->nlmsg_type = type;
}

Message::Message(Command command, DeviceIndex device) : Message(command) {
    put(Attr::dev_index, device);
}

Message::Message(Command command, PortId port) : Message(command, port.device) {
    put(Attr::port_index, port.number);
}

Message& Message::put(Attr type, const std::string& text) {
    return put_bytes(type, std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

Message& Message::put_bytes(Attr type, Bytes payload) {
    buffer_.resize(size() + sizeof(nlattr) + aligned(payload.size()));
    mnl_attr_put(header_of(buffer_), raw(type), payload.size(),
                 payload.empty() ? buffer_.data() : payload.data());
    return *this;
}

Message& Message::nest(Attr type, const std::function<void()>& put_children) {
    const std::size_t start = size();
    buffer_.resize(start + sizeof(nlattr));
    mnl_attr_nest_start(header_of(buffer_), raw(type));
    put_children();
    mnl_attr_nest_end(header_of(buffer_), reinterpret_cast<nlattr*>(&buffer_[start]));
    return *this;
}

Message& Message::append(Bytes bytes) {
    buffer_.resize(size() + aligned(bytes.size()));
    std::memcpy(mnl_nlmsg_put_extra_header(header_of(buffer_), bytes.size()), bytes.data(), bytes.size());
    return *this;
}

void Message::truncate(std::size_t size) {
    buffer_.resize(size);
    header_of(buffer_)->nlmsg_len = static_cast<std::uint32_t>(size);
}

Message& Message::stamp(std::uint16_t flags, std::uint32_t sequence) {
    header_of(buffer_)->nlmsg_flags = flags;
    header_of(buffer_)->nlmsg_seq = sequence;
    return *this;
}

ReceivedMessage take_message(Bytes& datagram) {
    if (datagram.size() < sizeof(nlmsghdr)) {
        throw_malformed("its header is cut short");
    }
    const auto header = prefix_as<nlmsghdr>(datagram);
    if (header.nlmsg_len < sizeof(nlmsghdr) || header.nlmsg_len > datagram.size()) {
        throw_malformed("its length does not match what arrived");
    }
    const Bytes payload = datagram.subspan(sizeof(nlmsghdr), header.nlmsg_len - sizeof(nlmsghdr));
    datagram = datagram.subspan(std::min<std::size_t>(aligned(header.nlmsg_len), datagram.size()));
    return {header.nlmsg_type, header.nlmsg_flags, header.nlmsg_seq, payload};
}

}  // namespace rdmafs::netlink
