#include "formatters/names.hpp"

#include <cerrno>
#include <map>

namespace rdmafs::text {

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

}  // namespace rdmafs::text
