#include "formatters/addresses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "formatters/numbers.hpp"

namespace rdmafs::text {
namespace {

void append_hex_groups(std::string& out, std::span<const std::uint8_t> bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i > 0 && i % 2 == 0) {
            out += ':';
        }
        out += digits[bytes[i] >> 4U];
        out += digits[bytes[i] & 0xfU];
    }
}

void append_ipv4(std::string& out, std::span<const std::uint8_t> bytes) {
    for (const std::uint8_t byte : bytes) {
        append_number(out, byte);
        out += '.';
    }
    out.pop_back();
}

std::string compressed_ipv6(const AddressBytes& bytes) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

}  // namespace

std::string gid(const AddressBytes& bytes) {
    std::string out;
    append_hex_groups(out, bytes);
    return out;
}

std::string guid(Guid value) {
    const auto group = [value](unsigned index) { return raw(value) >> (16 * index) & 0xffffU; };
    return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", group(3), group(2), group(1), group(0));
}

std::string ip_address(const AddressBytes& bytes) {
    if (!is_mapped_ipv4(bytes)) {
        return compressed_ipv6(bytes);
    }
    std::string out;
    append_ipv4(out, std::span(bytes).last(4));
    return out;
}

void append_classic_endpoint(std::string& out, const SocketAddress& address) {
    if (address.family == SocketAddress::Family::ipv4) {
        append_ipv4(out, std::span(address.bytes).first(4));
    } else if (address.family == SocketAddress::Family::ipv6) {
        append_hex_groups(out, address.bytes);
    } else {
        return;
    }
    out += ':';
    append_number(out, address.port);
}

std::optional<std::string> endpoint(const SocketAddress& address) {
    if (address.family == SocketAddress::Family::none) {
        return std::nullopt;
    }
    if (address.family != SocketAddress::Family::ipv4) {
        return fmt::format("[{}]:{}", compressed_ipv6(address.bytes), address.port);
    }
    std::string out;
    append_classic_endpoint(out, address);
    return out;
}

}  // namespace rdmafs::text
