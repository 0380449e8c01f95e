#include "formatters/addresses.hpp"
#include "formatters/exposition.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {
namespace {

using enum ColumnRole;

Cell limit_cell(std::optional<std::uint64_t> limit) {
    return limit == unlimited ? Cell("unlimited") : Cell(limit);
}

std::optional<std::uint64_t> if_limited(std::optional<std::uint64_t> limit) {
    return limit == unlimited ? std::nullopt : limit;
}

template <auto Field>
constexpr auto of_owner = [](const auto& row) { return of_process(*row.owner, *row.processes, Field); };
constexpr auto name_of_owner = [](const auto& row) { return owner_name(*row.owner, *row.processes); };
constexpr auto job_of_owner = [](const auto& row) { return owner_job(*row.owner, *row.processes); };

Cell memlock_of(const Usage& row) {
    const Process* process = process_of(*row.owner, *row.processes);
    return process != nullptr ? limit_cell(process->memlock_bytes) : Cell();
}

struct Peer {
    const Device* device = nullptr;
    std::optional<PortNumber> port;
    AddressBytes address{};
    const Owner* owner = nullptr;
    const Processes* processes = nullptr;
    std::uint64_t connections = 0;
};

}  // namespace

std::string process_table(Format format, const std::vector<Usage>& rows) {
    const Columns<Usage> columns{
        {"PID", owner, of_owner<&Process::pid>},
        {"COMM", owner, name_of_owner},
        {"DEV", key, device_name},
        {"QPS", unique, member<&Usage::qps>},
        {"CQS", unique, member<&Usage::cqs>},
        {"MRS", unique, member<&Usage::mrs>},
        {"MR_BYTES", unique, member<&Usage::mr_bytes>},
        {"CM_IDS", unique, member<&Usage::cm_ids>},
        {"CGROUP", owner, of_owner<&Process::cgroup>},
        {"JOB", owner, job_of_owner},
        {"QPS_IN_ERROR", unique, member<&Usage::qps_in_error>},
        {"PINNED_BYTES", unique, of_owner<&Process::pinned_bytes>},
        {"MEMLOCK_BYTES", unique, memlock_of},
        {"UID", owner, of_owner<&Process::uid>},
        {"UNLISTED", unique,
         [](const Usage& row) { return row.may_hold_unlisted ? Cell("likely") : Cell(); }},
    };
    return render(format, columns, rows);
}

std::string job_table(Format format, const std::vector<JobUsage>& rows) {
    const Columns<JobUsage> columns{
        {"JOB", owner, member<&JobUsage::name>},
        {"DEV", key, device_name},
        {"PROCESSES", unique, member<&JobUsage::processes>},
        {"QPS", unique, member<&JobUsage::qps>},
        {"QPS_IN_ERROR", unique, member<&JobUsage::qps_in_error>},
        {"MRS", unique, member<&JobUsage::mrs>},
        {"MR_BYTES", unique, member<&JobUsage::mr_bytes>},
        {"CM_IDS", unique, member<&JobUsage::cm_ids>},
        {"RX_BYTES", counter, member<&JobUsage::traffic, &JobTraffic::received_bytes>},
        {"TX_BYTES", counter, member<&JobUsage::traffic, &JobTraffic::sent_bytes>},
        {"RETRIES", counter, member<&JobUsage::traffic, &JobTraffic::retries>},
        {"CGROUP", owner, member<&JobUsage::cgroup>},
        {"UID", owner, member<&JobUsage::uid>},
        {"HCA_HANDLES", unique, member<&JobUsage::charge, &CgroupCharge::handles>},
        {"MAX_HCA_HANDLES", unique, [](const JobUsage& row) { return limit_cell(row.charge.max_handles); }},
        {"HCA_OBJECTS", unique, member<&JobUsage::charge, &CgroupCharge::objects>},
        {"MAX_HCA_OBJECTS", unique, [](const JobUsage& row) { return limit_cell(row.charge.max_objects); }},
        {"PINNED_BYTES", unique, member<&JobUsage::pinned_bytes>},
        {"MEMLOCK_PERCENT", unique, member<&JobUsage::memlock_percent>},
        {"PEAK_HCA_HANDLES", unique, member<&JobUsage::charge, &CgroupCharge::peak_handles>},
        {"PEAK_HCA_OBJECTS", unique, member<&JobUsage::charge, &CgroupCharge::peak_objects>},
        {"REFUSED_HCA_HANDLES", unique, member<&JobUsage::charge, &CgroupCharge::refused_handles>},
        {"REFUSED_HCA_OBJECTS", unique, member<&JobUsage::charge, &CgroupCharge::refused_objects>},
    };
    return render(format, columns, rows);
}

// Prometheus has a label `job` of its own. Two users' services can have one name, but not one cgroup.
std::string job_metrics(Format /*format*/, const std::vector<JobUsage>& rows) {
    Exposition out;
    for (const JobUsage& job : rows) {
        const Labels labels = Labels(*job.device).with("rdma_job", job.name).with("cgroup", job.cgroup);
        out.add({"rdma_job_processes", "Processes that use the device."}, labels, job.processes);
        out.add({"rdma_job_qps", "Queue pairs."}, labels, job.qps);
        out.add({"rdma_job_qps_in_error", "Queue pairs in an error state."}, labels, job.qps_in_error);
        out.add({"rdma_job_mrs", "Memory regions."}, labels, job.mrs);
        out.add({"rdma_job_mr_bytes", "The regions' lengths, added up."}, labels, job.mr_bytes);
        out.add({"rdma_job_cm_ids", "Ids of the connection manager."}, labels, job.cm_ids);
        out.add({"rdma_job_receive_bytes_total", "Bytes received."}, labels, job.traffic.received_bytes);
        out.add({"rdma_job_transmit_bytes_total", "Bytes sent."}, labels, job.traffic.sent_bytes);
        out.add({"rdma_job_retries_total", "Errors from which the transport recovered."}, labels,
                job.traffic.retries);
        out.add({"rdma_job_hca_handles", "Handles charged to the cgroup."}, labels, job.charge.handles);
        out.add({"rdma_job_max_hca_handles", "The cgroup's limit on handles."}, labels,
                if_limited(job.charge.max_handles));
        out.add({"rdma_job_hca_objects", "Objects charged to the cgroup."}, labels, job.charge.objects);
        out.add({"rdma_job_max_hca_objects", "The cgroup's limit on objects."}, labels,
                if_limited(job.charge.max_objects));
        out.add({"rdma_job_pinned_bytes", "What these processes have pinned, on any device."}, labels,
                job.pinned_bytes);
        out.add({"rdma_job_memlock_used_percent", "Of the process that is nearest to its limit."}, labels,
                job.memlock_percent);
    }
    return out.finish();
}

std::string peer_table(Format format, const Inventory<CmId>& connections, const Processes& processes) {
    std::map<std::tuple<DeviceIndex, std::optional<PortNumber>, AddressBytes, std::string_view, ProcessId>,
             Peer>
        peers;
    for (const auto& [device, ids] : connections) {
        for (const CmId& id : ids) {
            if (id.state != CmState::connect || id.destination.family == SocketAddress::Family::none) {
                continue;
            }
            const Process* process = process_of(id.owner, processes);
            const AddressBytes address = as_ipv6(id.destination);
            ++peers
                  .try_emplace({device->index, id.port, address, id.owner.kernel_module,
                                process != nullptr ? process->pid : ProcessId{~0U}},
                               Peer{device, id.port, address, &id.owner, &processes})
                  .first->second.connections;
        }
    }
    const Columns<Peer> columns{
        {"DEV", key, device_name},
        {"PORT", key, member<&Peer::port>},
        {"PEER", key, [](const Peer& row) -> Cell { return ip_address(row.address); }},
        {"CONNECTIONS", unique, member<&Peer::connections>},
        {"PID", owner, of_owner<&Process::pid>},
        {"COMM", owner, name_of_owner},
        {"JOB", owner, job_of_owner},
    };
    return render(format, columns, values_of(std::move(peers)));
}

}  // namespace rdmafs::text
