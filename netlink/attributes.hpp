#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "netlink/protocol.hpp"

namespace rdmafs::netlink {

using Bytes = std::span<const std::byte>;

// Messages and attributes are padded to four bytes.
constexpr std::size_t aligned(std::size_t size) {
    return (size + 3) / 4 * 4;
}

[[noreturn]] void throw_malformed(const std::string& what);

// Visits a run of attributes in order. Anything but a whole number of whole attributes throws.
void for_each_attribute(Bytes run, const std::function<void(Attr, Bytes)>& visit);

// The payload as a T, which must be exactly its size. Payloads may be unaligned.
template <class T>
T payload_as(Bytes payload) {
    if (payload.size() != sizeof(T)) {
        throw_malformed("an attribute has the wrong size");
    }
    T value{};
    std::memcpy(&value, payload.data(), sizeof(T));
    return value;
}

// The same for a T that more bytes may follow.
template <class T>
T prefix_as(Bytes bytes) {
    return payload_as<T>(bytes.first(std::min(bytes.size(), sizeof(T))));
}

std::string payload_text(Bytes payload);

// A view of one level of attributes, by type. It owns nothing. If a type repeats, the last wins.
class Attributes {
public:
    explicit Attributes(Bytes run);

    [[nodiscard]] bool has(Attr type) const { return offsets_.at(static_cast<std::size_t>(type)) != 0; }
    [[nodiscard]] std::optional<Bytes> bytes(Attr type) const;
    [[nodiscard]] std::optional<std::string> text(Attr type) const;
    [[nodiscard]] std::string required_text(Attr type) const { return payload_text(required_bytes(type)); }

    template <class T>
    [[nodiscard]] std::optional<T> get(Attr type) const {
        return has(type) ? std::optional<T>(required<T>(type)) : std::nullopt;
    }

    template <class T>
    [[nodiscard]] T required(Attr type) const {
        return payload_as<T>(required_bytes(type));
    }

    [[nodiscard]] Attributes nested(Attr type) const { return Attributes(required_bytes(type)); }

    // Visits the children of type `entry` in the nest `table`, which must be present.
    void each(Attr table, Attr entry, const std::function<void(const Attributes&)>& visit) const;

    [[nodiscard]] std::size_t size() const { return run_.size(); }

private:
    [[nodiscard]] Bytes required_bytes(Attr type) const;

    Bytes run_;
    std::array<std::uint16_t, attr_limit> offsets_{};  // of each payload; 0 when absent
};

}  // namespace rdmafs::netlink
