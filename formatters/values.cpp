#include "formatters/values.hpp"

#include <fmt/format.h>

#include "formatters/addresses.hpp"
#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

template <class Enum>
std::string numbered(Enum value, std::string_view name, std::string_view unknown) {
    return fmt::format("{}: {}\n", unsigned{raw(value)}, name.empty() ? unknown : name);
}

// Spaces separate the names, from the lowest bit up. A bit without one has a dash, and is shown as its
// number.
std::string flag_names(std::string_view all, std::uint64_t flags) {
    std::vector<std::string_view> names = split(all, ' ');
    names.resize(64, "-");
    std::string out;
    for (unsigned bit = 0; bit < names.size(); ++bit) {
        if ((flags >> bit & 1U) != 0) {
            out.append(out.empty() ? "" : " ").append(names[bit] == "-" ? std::to_string(bit) : names[bit]);
        }
    }
    return line(out);
}

}  // namespace

std::string line(const std::string& value) {
    return value + '\n';
}

std::string guid_line(const Guid& value) {
    return line(guid(value));
}

std::string node_type(const NodeType& value) {
    const Names names{"", "CA", "switch", "router", "RNIC", "usNIC", "usNIC UDP", "unspecified"};
    return numbered(value, nth_name(names, raw(value)), "<unknown>");
}

std::string port_state(const PortState& value) {
    return numbered(value, name_of(value), "UNKNOWN");
}

std::string physical_state(const PhysicalState& value) {
    const Names names{
        "",        "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery",
        "Phy Test"};
    return numbered(value, nth_name(names, raw(value)), "<unknown>");
}

std::string lid(const std::uint32_t& value) {
    return fmt::format("0x{:x}\n", value);
}

std::string capability_mask(const std::uint64_t& flags) {
    return fmt::format("0x{:08x}\n", static_cast<std::uint32_t>(flags));
}

std::string device_capabilities(const std::uint64_t& flags) {
    return flag_names(
        "RESIZE_MAX_WR BAD_PKEY_CNTR BAD_QKEY_CNTR RAW_MULTI AUTO_PATH_MIG CHANGE_PHY_PORT "
        "UD_AV_PORT_ENFORCE_PORT_ENFORCE CURR_QP_STATE_MOD SHUTDOWN_PORT INIT_TYPE PORT_ACTIVE_EVENT "
        "SYS_IMAGE_GUID RC_RNR_NAK_GEN SRQ_RESIZE N_NOTIFY_CQ LOCAL_DMA_LKEY - MEM_WINDOW UD_IP_CSUM UD_TSO "
        "XRC MEM_MGT_EXTENSIONS BLOCK_MULTICAST_LOOPBACK MEM_WINDOW_TYPE_2A MEM_WINDOW_TYPE_2B RC_IP_CSUM "
        "RAW_IP_CSUM CROSS_CHANNEL - MANAGED_FLOW_STEERING SIGNATURE_HANDOVER ON_DEMAND_PAGING SG_GAPS_REG "
        "VIRTUAL_FUNCTION RAW_SCATTER_FCS RDMA_NETDEV_OPA_VNIC PCI_WRITE_END_PADDING - FLUSH_GLOBAL "
        "FLUSH_PERSISTENT ATOMIC_WRITE CC_DMA_BOUNCE",
        flags);
}

std::string port_capabilities(const std::uint64_t& flags) {
    return flag_names(
        "RESERVED SM NOTICE TRAP OPT_IPD AUTO_MIGR SL_MAP MKEY_NVRAM PKEY_NVRAM LED_INFO SM_DISABLED "
        "SYS_IMAGE_GUID PKEY_SW_EXT_PORT_TRAP CABLE_INFO EXTENDED_SPEEDS CAP_MASK2 CM SNMP_TUNNEL REINIT "
        "DEVICE_MGMT VENDOR_CLASS DR_NOTICE CAP_MASK_NOTICE BOOT_MGMT LINK_LATENCY CLIENT_REG "
        "OTHER_LOCAL_CHANGES LINK_SPPED_WIDTH VENDOR_SPECIFIC_MADS MULT_PKER_TRAP MULT_FDB HIERARCHY_INFO "
        "SET_NODE_DESC EXT_INFO VIRT SWITCH_POR_STATE_TABLE LINK_WIDTH_2X LINK_SPEED_HDR - - - - "
        "LINK_SPEED_NDR EXTENDED_SPEEDS2 LINK_SPEED_XDR",
        flags);
}

std::string qpn_lines(const std::vector<Qpn>& qps) {
    std::string out;
    for (const Qpn qp : qps) {
        out += number(qp);
    }
    return out;
}

std::string counter_mode(CounterMode mode) {
    if (mode.mode != BindingMode::automatic) {
        return name_or_number(mode.mode);
    }
    switch (mode.mask) {
        case AutoMask::type: return "auto";
        case AutoMask::pid: return "auto pid";
        case AutoMask::type_and_pid: return "auto type,pid";
        default: return fmt::format("auto {}", raw(mode.mask));
    }
}

// While any counter exists, a port in automatic mode cannot change its mask. Once the port has left
// that mode, a grouping by pid is visible only while the owner lives.
CounterMode mode_of(const QpCounter& counter, CounterMode port_mode) {
    if (counter.mode != BindingMode::automatic || port_mode.mode == BindingMode::automatic) {
        return {counter.mode, port_mode.mask};
    }
    if (!counter.qp_type) {
        return {counter.mode, AutoMask::pid};
    }
    return {counter.mode, counter.owner.thread ? AutoMask::type_and_pid : AutoMask::type};
}

}  // namespace rdmafs::text
