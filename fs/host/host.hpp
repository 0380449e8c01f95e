#pragma once

#include <array>
#include <functional>
#include <memory>

#include "formatters/rows/events.hpp"
#include "fs/host/file_tree.hpp"
#include "fs/host/pci_config.hpp"
#include "netlink/cable.hpp"
#include "netlink/devlink.hpp"
#include "netlink/ethernet.hpp"
#include "netlink/interfaces.hpp"
#include "netlink/transport.hpp"

namespace rdmafs {

namespace sim {
struct Kernel;
}

inline constexpr std::string_view infiniband_class = "class/infiniband";
// The other classes that tools for RDMA look at.
inline constexpr std::array related_classes{"infiniband_mad", "infiniband_verbs", "net"};
inline constexpr const char* pci_bus = "bus/pci/devices";
// The hidden directory in which a mount shows a sysfs that its readers cannot find elsewhere.
inline constexpr const char* sysfs_copy_directory = ".sysfs";

// Everything that the tree is made from.
struct Host {
    bool has_controls = true;
    bool replaces_sysfs = false;      // under rdmafs-run, with its own PCI tree and interfaces
    bool is_this_machine = false;     // has uevents and /etc, and writes need the kernel's privileges
    bool in_other_namespace = false;  // of the network, where a socket for uevents would keep it alive
    std::string description;          // for daemon/source
    netlink::Connector rdma;          // a saved tree has none, and only lists its devices
    std::function<std::vector<std::string>()> saved_devices;
    std::function<std::vector<Interface>()> interfaces;
    // It is given a function to call at each sign of progress.
    std::function<EthernetState(const std::string& interface, const std::function<void()>&)> ethernet;
    std::function<std::optional<std::uint64_t>(const std::string& interface)> link_downs =
        [](const std::string&) { return std::nullopt; };
    std::function<Cable(const std::string& interface, const std::function<void()>&)> cable =
        [](const std::string& interface, const std::function<void()>&) { return Cable{interface}; };
    std::function<std::vector<Reporter>(const std::string& pci_address)> reporters = [](const std::string&) {
        return std::vector<Reporter>();
    };
    pci::ConfigReader pci_config = [](const std::string&, std::uint32_t) { return std::nullopt; };
    std::shared_ptr<const FileTree> sysfs;
    std::shared_ptr<const FileTree> proc;
    std::shared_ptr<const FileTree> cgroups;  // a sysfs that has them mounted
    std::string class_directory{infiniband_class};
    // Where readers can find the same sysfs, if they can; otherwise links lead to a copy in the tree.
    std::optional<std::string> sysfs_mount;
    // What a mount of this host once showed. It is served in place of anything that could be asked.
    std::shared_ptr<const FileTree> recording;
    std::optional<std::string> label;  // of the capture that the recording is from
    // The folder of that capture, and whether it has the sample that its verdict was reached from.
    std::shared_ptr<const FileTree> capture;
    bool can_be_judged_anew = false;
    bool has_made_up_day = false;  // of history
    std::vector<Event> past_events;
    std::vector<std::string> warnings;  // for the log

    [[nodiscard]] bool has_uevents() const { return is_this_machine && !in_other_namespace; }
};

// Each throws a message for the user if there is nothing to serve. None sends a request to the kernel.
Host kernel_host(const std::string& sysfs_root);
Host in_network_namespace(Host kernel, const std::string& path);
Host demo_host(const std::shared_ptr<sim::Kernel>& kernel);
Host demo_host();

}  // namespace rdmafs
