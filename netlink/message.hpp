#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "netlink/attributes.hpp"
#include "netlink/types.hpp"

namespace rdmafs::netlink {

// One netlink message under construction.
class Message {
public:
    explicit Message(std::uint16_t type);
    explicit Message(Command command) : Message(message_type(command)) {}
    Message(Command command, DeviceIndex device);
    Message(Command command, PortId port);

    // The value's type decides the attribute's width.
    template <class T>
    Message& put(Attr type, const T& value) {
        return put_bytes(type, std::as_bytes(std::span(&value, 1)));
    }

    template <class T>
    Message& put(Attr type, const std::optional<T>& value) {
        return value ? put(type, *value) : *this;
    }

    Message& put(Attr type, const std::string& text);
    Message& put_bytes(Attr type, Bytes payload);
    Message& nest(Attr type, const std::function<void()>& put_children);

    // These add bytes that are no attribute. In rtnetlink and generic netlink, a header comes before the
    // attributes, of a reply as of its request.
    Message& append(Bytes bytes);
    Message& append_header(const auto& header) {
        header_size_ = sizeof header;
        return append(std::as_bytes(std::span(&header, 1)));
    }
    void truncate(std::size_t size);
    Message& stamp(std::uint16_t flags, std::uint32_t sequence);

    [[nodiscard]] Bytes bytes() const { return buffer_; }
    [[nodiscard]] std::size_t size() const { return buffer_.size(); }
    [[nodiscard]] std::size_t header_size() const { return header_size_; }

private:
    std::vector<std::byte> buffer_;
    std::size_t header_size_ = 0;
};

struct ReceivedMessage {
    std::uint16_t type = 0;
    std::uint16_t flags = 0;
    std::uint32_t sequence = 0;
    Bytes payload;
};

// Removes the first message from a datagram.
ReceivedMessage take_message(Bytes& datagram);

}  // namespace rdmafs::netlink
