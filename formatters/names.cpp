#include "formatters/names.hpp"

#include <cerrno>
#include <map>

#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

// Spaces separate the names, from the lowest bit up. A bit without one has a dash.
std::string flag_names(std::string_view all, std::uint64_t flags) {
    std::vector<std::string_view> names = split(all, ' ');
    names.resize(64, "-");
    std::string out;
    for (unsigned bit = 0; bit < names.size(); ++bit) {
        if ((flags >> bit & 1U) != 0) {
            out.append(out.empty() ? "" : " ").append(names[bit] == "-" ? std::to_string(bit) : names[bit]);
        }
    }
    return out;
}

}  // namespace

std::string_view nth_name(Names names, std::uint64_t value) {
    return value < names.size() ? names.begin()[value] : std::string_view();
}

std::string_view name_of(NodeType value) {
    return nth_name({"", "ca", "switch", "router", "rnic", "usnic", "usnic_udp", "unspecified"}, raw(value));
}

std::string_view name_of(DeviceType value) {
    return nth_name({"", "smi"}, raw(value));
}

std::string_view name_of(NameAssignType value) {
    return nth_name({"unknown", "user"}, raw(value));
}

std::string_view name_of(NetnsMode value) {
    return nth_name({"exclusive", "shared"}, raw(value));
}

std::string_view name_of(Switch value) {
    return nth_name({"off", "on"}, raw(value));
}

std::string_view name_of(PortState value) {
    return nth_name({"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"}, raw(value));
}

std::string_view name_of(PhysicalState value) {
    return nth_name({"NOP", "SLEEP", "POLLING", "DISABLED", "TRAINING", "LINK_UP", "LINK_ERROR_RECOVER",
                     "PHY_TEST", "", "OPA_OFFLINE", "", "OPA_TEST"},
                    raw(value));
}

std::string_view name_of(QpType value) {
    constexpr QpType driver_defined{0xff};
    return value == driver_defined ? "DRIVER"
                                   : nth_name({"SMI", "GSI", "RC", "UC", "UD", "RAW_IPV6", "RAW_ETHERTYPE",
                                               "", "RAW_PACKET", "XRC_INI", "XRC_TGT"},
                                              raw(value));
}

std::string_view name_of(QpState value) {
    return nth_name({"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"}, raw(value));
}

std::string_view name_of(MigrationState value) {
    return nth_name({"MIGRATED", "REARM", "ARMED"}, raw(value));
}

std::string_view name_of(CmState value) {
    return nth_name(
        {"IDLE", "ADDR_QUERY", "ADDR_RESOLVED", "ROUTE_QUERY", "ROUTE_RESOLVED", "CONNECT", "DISCONNECT",
         "ADDR_BOUND", "LISTEN", "DEVICE_REMOVAL", "DESTROYING", "ADDRINFO_QUERY", "ADDRINFO_RESOLVED"},
        raw(value));
}

std::string_view name_of(PortSpace value) {
    switch (raw(value)) {
        case 0x002: return "IPoIB";
        case 0x106: return "TCP";
        case 0x111: return "UDP";
        case 0x13f: return "IB";
        default: return {};
    }
}

std::string_view name_of(PollContext value) {
    return nth_name({"DIRECT", "SOFTIRQ", "WORKQUEUE", "UNBOUND_WORKQUEUE"}, raw(value));
}

std::string_view name_of(SrqType value) {
    return nth_name({"BASIC", "XRC", "TM"}, raw(value));
}

std::string_view name_of(BindingMode value) {
    return nth_name({"none", "auto", "manual"}, raw(value));
}

// strerrorname_np() is newer than the C library of RHEL 8.
std::string errno_name(int code) {
    static const std::map<int, std::string> names{{EPERM, "EPERM"},           {ENOENT, "ENOENT"},
                                                  {EINTR, "EINTR"},           {EIO, "EIO"},
                                                  {ENXIO, "ENXIO"},           {EAGAIN, "EAGAIN"},
                                                  {ENOMEM, "ENOMEM"},         {EACCES, "EACCES"},
                                                  {EFAULT, "EFAULT"},         {EBUSY, "EBUSY"},
                                                  {ENODEV, "ENODEV"},         {ENOTDIR, "ENOTDIR"},
                                                  {EISDIR, "EISDIR"},         {EINVAL, "EINVAL"},
                                                  {ENFILE, "ENFILE"},         {EMFILE, "EMFILE"},
                                                  {EFBIG, "EFBIG"},           {ENOSPC, "ENOSPC"},
                                                  {ERANGE, "ERANGE"},         {ENOSYS, "ENOSYS"},
                                                  {ELOOP, "ELOOP"},           {ENODATA, "ENODATA"},
                                                  {EPROTO, "EPROTO"},         {EBADMSG, "EBADMSG"},
                                                  {EOVERFLOW, "EOVERFLOW"},   {EMSGSIZE, "EMSGSIZE"},
                                                  {EOPNOTSUPP, "EOPNOTSUPP"}, {ENETDOWN, "ENETDOWN"},
                                                  {ENOBUFS, "ENOBUFS"},       {ETIMEDOUT, "ETIMEDOUT"},
                                                  {EREMOTEIO, "EREMOTEIO"},   {ECANCELED, "ECANCELED"},
                                                  {EROFS, "EROFS"},           {EDQUOT, "EDQUOT"},
                                                  {ESTALE, "ESTALE"},         {ECONNABORTED, "ECONNABORTED"}};
    const auto found = names.find(code);
    return found == names.end() ? std::to_string(code) : found->second;
}

std::string device_capability_names(std::uint64_t flags) {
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

std::string port_capability_names(std::uint64_t flags) {
    return flag_names(
        "RESERVED SM NOTICE TRAP OPT_IPD AUTO_MIGR SL_MAP MKEY_NVRAM PKEY_NVRAM LED_INFO SM_DISABLED "
        "SYS_IMAGE_GUID PKEY_SW_EXT_PORT_TRAP CABLE_INFO EXTENDED_SPEEDS CAP_MASK2 CM SNMP_TUNNEL REINIT "
        "DEVICE_MGMT VENDOR_CLASS DR_NOTICE CAP_MASK_NOTICE BOOT_MGMT LINK_LATENCY CLIENT_REG "
        "OTHER_LOCAL_CHANGES LINK_SPPED_WIDTH VENDOR_SPECIFIC_MADS MULT_PKER_TRAP MULT_FDB HIERARCHY_INFO "
        "SET_NODE_DESC EXT_INFO VIRT SWITCH_POR_STATE_TABLE LINK_WIDTH_2X LINK_SPEED_HDR - - - - "
        "LINK_SPEED_NDR EXTENDED_SPEEDS2 LINK_SPEED_XDR",
        flags);
}

}  // namespace rdmafs::text
