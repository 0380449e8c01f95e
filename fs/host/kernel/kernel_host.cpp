#include <filesystem>

#include "fs/host/directory_tree.hpp"
#include "fs/host/host.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/session.hpp"

namespace rdmafs {

Host kernel_host(const std::string& sysfs_root) {
    std::error_code failure;
    const std::string root = std::filesystem::canonical(sysfs_root, failure);
    if (failure || !std::filesystem::is_directory(root, failure)) {
        throw Error(ENOTDIR,
                    "sysfs=" + sysfs_root + " is not a directory; give the place where sysfs is mounted");
    }
    try {
        netlink::connect_to_rdma();  // also makes the kernel load ib_core, if it may
    } catch (const Error& error) {
        throw Error(error.code(), std::string("this kernel offers no RDMA netlink (") + error.what() +
                                      "); run `modprobe ib_core`, or use --demo for a simulated host");
    }
    return {
        .is_this_machine = true,
        .description = "kernel",
        .rdma = netlink::connect_to_rdma,
        .interfaces =
            [] {
                netlink::Session routing(netlink::connect_to_routing);
                return netlink::query_interfaces(routing);
            },
        .sysfs = std::make_shared<DirectoryTree>(root, std::string(infiniband_class)),
        .proc = std::make_shared<DirectoryTree>("/proc"),
        .sysfs_mount = root,
    };
}

}  // namespace rdmafs
