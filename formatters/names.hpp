#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "netlink/types.hpp"

// Enumerations as the rdma tool spells them, slips included, so that the two can be compared.
// The name of an unknown value is empty.
namespace rdmafs::text {

std::string_view name_of(NodeType value);
std::string_view name_of(DeviceType value);
std::string_view name_of(NameAssignType value);
std::string_view name_of(NetnsMode value);
std::string_view name_of(Switch value);
std::string_view name_of(PortState value);
std::string_view name_of(PhysicalState value);
std::string_view name_of(QpType value);
std::string_view name_of(QpState value);
std::string_view name_of(MigrationState value);
std::string_view name_of(CmState value);
std::string_view name_of(PortSpace value);
std::string_view name_of(PollContext value);
std::string_view name_of(SrqType value);
std::string_view name_of(BindingMode value);

template <class Enum>
concept Named = requires(Enum value) { name_of(value); };

template <Named Enum>
std::string name_or_number(Enum value) {
    const std::string_view name = name_of(value);
    return name.empty() ? std::to_string(raw(value)) : std::string(name);
}

// "ETIMEDOUT"; the number, for one that no driver is known to give.
std::string errno_name(int code);

using Names = std::initializer_list<std::string_view>;

// The name whose position is `value`; empty if there is none.
std::string_view nth_name(Names names, std::uint64_t value);

}  // namespace rdmafs::text
