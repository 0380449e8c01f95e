#include "fs/queries/netlink.hpp"

#include "fs/queries/sysfs.hpp"

namespace rdmafs::query {
namespace {

// Reads one of the port's hardware counters through sysfs, for the errno that it may throw. Returns
// whether sysfs has any.
bool try_through_sysfs(HostAccess& host, const PortCounters& query) {
    return host.in_directory_of(query.device, [&](const std::string& directory) {
        const std::string counters = join_path(directory, port_path(query.port, "hw_counters"));
        for (const FileInfo& file : host.files_in(counters)) {
            if (file.name != lifespan_file) {
                read_contents(host, counters, file.name, Audience::owner, Content::counter);
                return true;
            }
        }
        return false;
    });
}

std::optional<Counters> counters_if_any(HostAccess& host, const PortCounters& query) {
    const PortId port{query.device.index, query.port};
    if (host.progress().is_retry()) {
        try_through_sysfs(host, query);  // so that a driver that still fails is asked once, and not twice
    }
    try {
        return netlink::query_port_counters(host.rdma, port);
    } catch (const Error& error) {
        // Netlink says EINVAL both for a port without counters and for a driver that failed.
        if (error.code() == EINVAL &&
            (try_through_sysfs(host, query) || !netlink::query_counter_slots(host.rdma, port).empty())) {
            throw Error(EINVAL, "the driver failed to read them");
        }
        if (error.code() != EINVAL && error.code() != EMSGSIZE) {
            throw;
        }
        return std::nullopt;
    }
}

}  // namespace

Devices::Answer Devices::run(HostAccess& host) {
    try {
        std::vector<Device> all = netlink::query_devices(host.rdma);
        std::erase_if(all,
                      [&](const Device& device) { return !host.environment.settings.admits(device.name); });
        return all;
    } catch (const Error& error) {
        if (error.code() != EPROTONOSUPPORT) {
            throw;
        }
        return {};  // ib_core has been unloaded, and every device with it
    }
}

PortCounters::Answer PortCounters::run(HostAccess& host) const {
    return {counters_if_any(host, *this), host.environment.now()};
}

}  // namespace rdmafs::query
