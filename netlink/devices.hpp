#pragma once

#include <optional>
#include <string>
#include <vector>

#include "netlink/types.hpp"

namespace rdmafs {

struct Device {
    DeviceIndex index{};
    std::string name;
    std::optional<std::vector<PortNumber>> ports;
    std::optional<std::uint64_t> capabilities;
    std::optional<std::string> firmware;
    std::optional<Guid> node_guid;
    std::optional<Guid> system_image_guid;
    std::optional<NodeType> node_type;
    std::optional<Switch> adaptive_moderation;
    std::optional<std::string> protocol;
    std::optional<NameAssignType> name_assign_type;
    std::optional<DeviceType> type;  // with parent_name, on sub-devices only
    std::optional<std::string> parent_name;
};

struct Port {
    std::optional<PortState> state;
    std::optional<PhysicalState> physical_state;
    std::optional<std::string> netdev;
    std::optional<InterfaceIndex> netdev_index;
    // The rest is sent for InfiniBand and Omni-Path ports only.
    std::optional<std::uint64_t> capabilities;
    std::optional<Guid> subnet_prefix;
    std::optional<std::uint32_t> lid;
    std::optional<std::uint32_t> sm_lid;
    std::optional<std::uint8_t> lid_mask_count;
};

struct SystemSettings {
    std::optional<NetnsMode> netns_mode;
    std::optional<Switch> copy_on_fork;
    std::optional<Switch> privileged_qkey_mode;
    std::optional<Switch> monitor_mode;
};

namespace netlink {

class Session;

// Every device that exists throughout the call, by index.
std::vector<Device> query_devices(Session& session);

// The device's present name, without firmware access. Throws Error::device_removed().
std::string query_device_name(Session& session, DeviceIndex device);

Port query_port(Session& session, PortId port);

// How many objects of each kind the device has.
Counters query_summary(Session& session, DeviceIndex device);

// How many it can have, for the kinds of which the kernel says so.
Counters query_maxima(Session& session, DeviceIndex device);

// All absent on a kernel without the command.
SystemSettings query_system(Session& session);

}  // namespace netlink
}  // namespace rdmafs
