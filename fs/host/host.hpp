#pragma once

#include <functional>
#include <memory>

#include "formatters/rows/reports.hpp"
#include "fs/host/file_tree.hpp"
#include "netlink/interfaces.hpp"
#include "netlink/transport.hpp"

namespace rdmafs {

namespace sim {
struct Kernel;
}

inline constexpr std::string_view infiniband_class = "class/infiniband";

// Everything that the tree is made from. Nothing above this knows a real kernel from a simulated one,
// except to say so and to decide who may write.
struct Host {
    enum class Kind { kernel, demo, saved };

    Kind kind = Kind::kernel;
    std::string description;  // for daemon/source
    netlink::Connector rdma;
    std::function<std::vector<Interface>()> interfaces;
    std::shared_ptr<const FileTree> sysfs;
    std::shared_ptr<const FileTree> proc;
    std::string class_directory{infiniband_class};
    // Where readers can find the same sysfs, if they can; otherwise links lead to a copy in the tree.
    std::optional<std::string> sysfs_mount;
    std::vector<Event> past_events;
    std::vector<std::string> warnings;  // for the log

    [[nodiscard]] bool is_live() const { return kind != Kind::saved; }
};

// Each throws a message for the user if there is nothing to serve. None sends a request to the kernel.
Host kernel_host(const std::string& sysfs_root);
Host demo_host(const std::shared_ptr<sim::Kernel>& kernel);
Host demo_host();
Host saved_host(const std::string& directory, Audience audience);

}  // namespace rdmafs
