#include <linux/netlink.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>

#include "fs/host/directory_tree.hpp"
#include "fs/host/host.hpp"
#include "fs/host/kernel/network_namespace.hpp"
#include "fs/host/kernel/switch_ports.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/session.hpp"

namespace rdmafs {
namespace {

// A module that is on its way out is still in sysfs, and a socket would bring it back.
bool is_core_loaded(const std::string& sysfs_root) {
    const auto is_loaded_in = [](const std::string& sysfs) {
        std::string state;
        std::ifstream(sysfs + "/module/ib_core/initstate") >> state;
        return state != "going" && access((sysfs + "/module/ib_core").c_str(), F_OK) == 0;
    };
    return is_loaded_in(sysfs_root) || is_loaded_in("/sys");
}

// Whether the kernel would load ib_core for whoever opens an RDMA socket.
bool is_core_loadable() {
    utsname kernel{};
    uname(&kernel);
    std::ifstream aliases(std::filesystem::path("/lib/modules") / std::data(kernel.release) /
                          "modules.alias");
    for (std::string line; std::getline(aliases, line);) {
        if (line.ends_with(" ib_core")) {
            return true;
        }
    }
    return false;
}

void require_rdma_netlink() {
    try {
        netlink::connector_to(NETLINK_RDMA)();
    } catch (const Error& error) {
        throw Error(error.code(), std::string("this kernel offers no RDMA netlink (") + error.what() +
                                      "); run `modprobe ib_core`, or use --demo for a simulated host");
    }
}

// Opening a socket would load ib_core, which can spoil a restart of the drivers.
netlink::Connector connector_that_loads_nothing(const std::string& sysfs_root) {
    return [sysfs_root] {
        if (!is_core_loaded(sysfs_root)) {
            throw Error(EPROTONOSUPPORT, "ib_core is not loaded");
        }
        return netlink::connector_to(NETLINK_RDMA)();
    };
}

// A question about one interface or PCI function, on a socket of its own.
auto in_a_session(int protocol, auto query) {
    return [=](
               const std::string& subject, const std::function<void()>& note_progress = [] {}) {
        netlink::Session session(netlink::connector_to(protocol), [&](std::size_t) { note_progress(); });
        return query(session, subject);
    };
}

}  // namespace

Host kernel_host(const std::string& sysfs_root) {
    std::error_code failure;
    const std::string root = std::filesystem::canonical(sysfs_root, failure);
    if (failure || !std::filesystem::is_directory(root, failure)) {
        throw Error(ENOTDIR,
                    "sysfs=" + sysfs_root + " is not a directory; give the place where sysfs is mounted");
    }
    std::vector<std::string> warnings;
    if (!is_core_loaded(root) && is_core_loadable()) {
        warnings.emplace_back("ib_core is not loaded; devices will appear when their drivers are");
    } else {
        require_rdma_netlink();
    }
    // A container may have RDMA netlink, and yet hide the modules.
    const bool shows_core = !warnings.empty() || is_core_loaded(root);
    const auto sysfs = std::make_shared<DirectoryTree>(root, std::string(infiniband_class));
    return {
        .is_this_machine = true,
        .description = "kernel",
        .rdma = shows_core ? connector_that_loads_nothing(root) : netlink::connector_to(NETLINK_RDMA),
        .interfaces =
            [] {
                netlink::Session routing(netlink::connector_to(NETLINK_ROUTE));
                return netlink::query_interfaces(routing);
            },
        .ethernet = in_a_session(NETLINK_ROUTE, netlink::query_ethernet),
        .link_downs = in_a_session(NETLINK_GENERIC, netlink::query_link_downs),
        .cable = in_a_session(NETLINK_GENERIC, netlink::query_cable),
        .reporters = in_a_session(NETLINK_GENERIC, netlink::query_reporters),
        .pci_config = open_switch_ports(*sysfs, root),
        .sysfs = sysfs,
        .proc = std::make_shared<DirectoryTree>("/proc"),
        .cgroups = std::make_shared<DirectoryTree>(root),
        .sysfs_mount = root,
        .warnings = warnings,
    };
}

Host in_network_namespace(Host kernel, const std::string& path) {
    const NetworkNamespace other(path);
    const auto inside = [other](auto function) {
        return [other, function](const auto&... arguments) {
            decltype(function(arguments...)) result;
            other.visit([&] { result = function(arguments...); });
            return result;
        };
    };
    kernel.in_other_namespace = true;
    kernel.rdma = inside(kernel.rdma);
    kernel.interfaces = inside(kernel.interfaces);
    kernel.ethernet = inside(kernel.ethernet);
    kernel.link_downs = inside(kernel.link_downs);
    kernel.cable = inside(kernel.cable);
    kernel.reporters = inside(kernel.reporters);
    kernel.sysfs = other.mount_sysfs();
    return kernel;
}

}  // namespace rdmafs
