#include "netlink/uevents.hpp"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

std::string_view field(std::string_view datagram, std::string_view key) {
    const std::string needle = '\0' + std::string(key) + '=';
    const std::size_t at = datagram.find(needle);
    if (at == std::string_view::npos) {
        return {};
    }
    const std::string_view rest = datagram.substr(at + needle.size());
    return rest.substr(0, rest.find('\0'));
}

std::string last_component(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

// Passes only datagrams whose leading device path has "/infini" in it, or that tell of an unbinding or of
// a module's or PCI device's removal, so that the host's other uevents do not wake us.
// Wherever that text lies, one aligned word is one of these four. Reading past the end
// of a datagram drops it.
std::vector<sock_filter> infiniband_filter() {
    constexpr std::array<std::uint32_t, 4> words{0x2f696e66, 0x696e6669, 0x6e66696e, 0x66696e69};
    constexpr std::uint32_t searched_bytes = 256;
    constexpr sock_filter accept{BPF_RET | BPF_K, 0, 0, ~0U};
    std::vector<sock_filter> program;
    const auto accept_if = [&](std::uint32_t offset, std::uint32_t word) {
        program.insert(
            program.end(),
            {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}, {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, word}, accept});
    };
    accept_if(0, 0x756e6269);  // "unbi"
    accept_if(6, 0x402f6d6f);  // "remove@/mo"
    program.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, 0});
    program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 3, 0x72656d6f});  // "remo"
    accept_if(15, 0x2f706369);                                         // "remove@/devices/pci"
    for (std::uint32_t offset = 0; offset < searched_bytes; offset += 4) {
        program.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset});
        auto to_accept = static_cast<std::uint8_t>(words.size());
        for (const std::uint32_t word : words) {
            --to_accept;
            program.push_back({BPF_JMP | BPF_JEQ | BPF_K, to_accept,
                               to_accept == 0 ? std::uint8_t{1} : std::uint8_t{0}, word});
        }
        program.push_back(accept);
    }
    program.push_back(accept);
    return program;
}

}  // namespace

std::optional<DeviceNotice> decode_uevent(std::string_view datagram) {
    const std::string_view subsystem = field(datagram, "SUBSYSTEM");
    const std::string_view action = field(datagram, "ACTION");
    if (subsystem == "module" && action == "remove") {
        return DeviceNotice{DeviceNotice::Kind::module_removed};
    }
    if (subsystem == "pci" && (action == "unbind" || action == "remove")) {
        using enum DeviceNotice::Kind;
        return DeviceNotice{.kind = action == "unbind" ? function_unbound : function_removed,
                            .path = std::string(field(datagram, "DEVPATH"))};
    }
    if (subsystem != "infiniband") {
        return std::nullopt;
    }
    // The path has sysfs's spelling of the name; NAME has the true one.
    std::string name(field(datagram, "NAME"));
    if (name.empty()) {
        name = last_component(field(datagram, "DEVPATH"));
    }
    if (action == "move") {
        return DeviceNotice{DeviceNotice::Kind::renamed, name,
                            last_component(field(datagram, "DEVPATH_OLD"))};
    }
    // `udevadm trigger` repeats "add" for devices that never left.
    if ((action != "add" && action != "remove") || !field(datagram, "SYNTH_UUID").empty()) {
        return std::nullopt;
    }
    return DeviceNotice{action == "add" ? DeviceNotice::Kind::added : DeviceNotice::Kind::removed,
                        name,
                        {},
                        std::string(field(datagram, "DEVPATH"))};
}

UeventListener::UeventListener()
    : socket_(checked(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT),
                      "opening a uevent socket")) {
    std::vector<sock_filter> filter = infiniband_filter();
    const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
    setsockopt(fd(), SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);  // only an economy
    const sockaddr_nl from_kernel{.nl_family = AF_NETLINK, .nl_groups = 1};
    checked(bind(fd(), reinterpret_cast<const sockaddr*>(&from_kernel), sizeof from_kernel),
            "subscribing to uevents");
}

std::vector<DeviceNotice> UeventListener::drain() {  // NOLINT(readability-make-member-function-const)
    std::vector<DeviceNotice> notices;
    std::array<char, 4096> buffer{};
    for (;;) {
        const ssize_t size = recv(fd(), buffer.data(), buffer.size(), 0);
        if (size < 0 && errno != ENOBUFS) {
            return notices;
        }
        if (size < 0) {
            notices.push_back({DeviceNotice::Kind::lost});
        } else if (auto notice = decode_uevent({buffer.data(), static_cast<std::size_t>(size)})) {
            notices.push_back(std::move(*notice));
        }
    }
}

}  // namespace rdmafs::netlink
