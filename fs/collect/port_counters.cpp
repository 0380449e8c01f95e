#include "fs/collect/counters.hpp"

namespace rdmafs::query {
namespace {

// Reads one of the port's hardware counters through sysfs, for the errno that it may throw. Returns
// whether sysfs has any.
bool try_through_sysfs(HostAccess& host, const PortCounters& query) {
    return host.in_directory_of(query.device, [&](const std::string& directory) {
        const std::string counters = join_path(directory, port_path(query.port, "hw_counters"));
        for (const FileInfo& file : host.files_in(counters)) {
            if (file.name != lifespan_file) {
                host.read(host.sysfs().reader_in(counters), file.name, HostAccess::Content::counter);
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

std::optional<Counters> counters_if_any(HostAccess& host, const PortCounters& query, bool is_retry) {
    const PortId port{query.device.index, query.port};
    if (is_retry) {
        try_through_sysfs(host, query);  // so that a driver that still fails is asked once, and not twice
    }
    allow_for_bound_counters(host, port);
    try {
        Counters counters = netlink::query_port_counters(host.rdma, port);
        counters.shrink_to_fit();
        if (is_retry) {
            host.environment.pma.ask_again(port.device);
        }
        return counters;
    } catch (const Error& error) {
        host.note_failure();
        // Netlink says EINVAL both for a port without counters and for a driver that failed.
        if (error.code() == EINVAL &&
            (try_through_sysfs(host, query) || !netlink::query_offered_counters(host.rdma, port).empty())) {
            throw Error(EINVAL, "the driver failed to read them");
        }
        if (error.code() != EINVAL && error.code() != EMSGSIZE) {
            throw;
        }
        return std::nullopt;
    }
}

}  // namespace

Timed<PortCounters::Answer> PortCounters::recall(HostAccess& host) const {
    return host.recall(host.environment.port_counters, device, topic(),
                       [&](bool is_retry) { return counters_if_any(host, *this, is_retry); });
}

}  // namespace rdmafs::query
