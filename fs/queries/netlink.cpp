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

// For each of a port's counters, the kernel queries every set that QPs are bound to, all in one system
// call that shows no progress. A dump queries each set once, and so tells how long that will take.
void allow_for_bound_counters(HostAccess& host, PortId port) {
    constexpr int margin = 2;
    const TimePoint began = host.environment.now();
    if (const std::size_t names = netlink::sample_qp_counters(host.rdma, port)) {
        host.progress().note(margin * static_cast<int>(names) * (host.environment.now() - began));
    }
}

std::optional<Counters> counters_if_any(HostAccess& host, const PortCounters& query) {
    const PortId port{query.device.index, query.port};
    if (host.progress().is_retry()) {
        try_through_sysfs(host, query);  // so that a driver that still fails is asked once, and not twice
    }
    allow_for_bound_counters(host, port);
    try {
        Counters counters = netlink::query_port_counters(host.rdma, port);
        if (host.progress().is_retry()) {
            host.environment.pma.ask_again(port.device);
        }
        return counters;
    } catch (const Error& error) {
        host.note_failure();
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

// When ib_core has been unloaded, so has every device.
void throw_unless_unloaded(const Error& error) {
    if (error.code() != EPROTONOSUPPORT) {
        throw error;
    }
}

}  // namespace

Devices::Answer Devices::run(HostAccess& host) {
    try {
        std::vector<Device> all = netlink::query_devices(host.rdma);
        std::erase_if(all,
                      [&](const Device& device) { return !host.environment.settings.admits(device.name); });
        host.environment.pma.keep_only(all);
        if (all.empty()) {
            host.rdma.close();  // ib_core is likely to be unloaded next
        }
        return all;
    } catch (const Error& error) {
        throw_unless_unloaded(error);
        return {};
    }
}

// Without devices every table is empty, so each may as well be there.
KernelFeatures::Answer KernelFeatures::run(HostAccess& host) const {
    try {
        return netlink::probe_features(host.rdma, seen_on);
    } catch (const Error& error) {
        throw_unless_unloaded(error);
        return {.qps = true,
                .basic_objects = true,
                .contexts = true,
                .srqs = true,
                .statistics = true,
                .mr_statistics = true};
    }
}

PortCounters::Answer PortCounters::run(HostAccess& host) const {
    return {counters_if_any(host, *this), host.environment.now()};
}

}  // namespace rdmafs::query
