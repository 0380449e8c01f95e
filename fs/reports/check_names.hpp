#pragma once

#include <string>
#include <vector>

namespace rdmafs::rules {

// For ignore=. The drivers' own counters, which have many names, are not among them.
inline std::vector<std::string> check_names() {
    return {"link_down",
            "no_subnet_manager",
            "unreadable",
            "device_missing",
            "no_driver",
            "expected_ports",
            "link_rate",
            "link_flaps",
            "pcie_link",
            "mtu",
            "firmware",
            "saturated",
            "no_counters",
            "symbol_error",
            "link_error_recovery",
            "port_rcv_errors",
            "port_xmit_discards",
            "local_link_integrity_errors",
            "excessive_buffer_overrun_errors"};
}

}  // namespace rdmafs::rules
