#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "netlink/lists.hpp"

// Identifiers and enumerations, each as wide as on the wire. The enumerations are open: a newer
// kernel may send any value, so only those that the code uses are named.
namespace rdmafs {

enum class DeviceIndex : std::uint32_t {};
enum class PortNumber : std::uint32_t {};
enum class Qpn : std::uint32_t {};
enum class ObjectId : std::uint32_t {};
enum class CounterId : std::uint32_t {};
enum class InterfaceIndex : std::uint32_t {};
enum class ThreadId : std::uint32_t {};
enum class ProcessId : std::uint32_t {};
enum class Guid : std::uint64_t {};

enum class NodeType : std::uint8_t { ca = 1, ib_switch = 2, rnic = 4 };
enum class DeviceType : std::uint8_t { smi = 1 };
enum class NameAssignType : std::uint8_t {};
enum class NetnsMode : std::uint8_t { exclusive = 0, shared = 1 };
enum class Switch : std::uint8_t { off = 0, on = 1 };
enum class PortState : std::uint8_t { down = 1, init = 2, armed = 3, active = 4, active_defer = 5 };
enum class PhysicalState : std::uint8_t { polling = 2, link_up = 5 };
enum class QpType : std::uint8_t { smi = 0, gsi = 1, rc = 2 };
enum class QpState : std::uint8_t { rts = 3, send_queue_error = 5, error = 6 };
enum class MigrationState : std::uint8_t { migrated = 0 };
enum class CmState : std::uint8_t { connect = 5, listen = 8 };
enum class PortSpace : std::uint32_t { tcp = 0x106 };
enum class PollContext : std::uint8_t {};
enum class SrqType : std::uint8_t {};
enum class BindingMode : std::uint32_t { none = 0, automatic = 1, manual = 2 };

template <class Enum>
constexpr auto raw(Enum value) {
    return static_cast<std::underlying_type_t<Enum>>(value);
}

struct PortId {
    DeviceIndex device{};
    PortNumber number{};

    auto operator<=>(const PortId&) const = default;
};

// Neither field is set when the creating thread has gone or is outside our pid namespace.
struct Owner {
    std::optional<ThreadId> thread;
    std::string kernel_module;
};

struct Counter {
    std::string name;
    std::uint64_t value = 0;
};

// Named numbers, in the kernel's order. Sets differ between ports and kernels, so go by name.
using Counters = std::vector<Counter>;

inline std::optional<std::uint64_t> value_of(const Counters& counters, std::string_view name) {
    for (const Counter& counter : counters) {
        if (counter.name == name) {
            return counter.value;
        }
    }
    return std::nullopt;
}

}  // namespace rdmafs
