#include "formatters/process_table.hpp"

#include <map>

namespace rdmafs::text {
namespace {

struct Usage {
    const DeviceHoldings* on = nullptr;
    const Owner* owner = nullptr;
    const Processes* processes = nullptr;
    std::uint64_t qps = 0;
    std::uint64_t cqs = 0;
    std::uint64_t mrs = 0;
    std::uint64_t mr_bytes = 0;
    std::uint64_t cm_ids = 0;

    void add(const Qp& /*qp*/) { ++qps; }
    void add(const Cq& /*cq*/) { ++cqs; }
    void add(const CmId& /*id*/) { ++cm_ids; }
    void add(const Context& /*context*/) {}  // only makes its owner appear
    void add(const Mr& mr) {
        ++mrs;
        // An implicit on-demand region spans the whole address space, and pins none of it.
        constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 62U;
        mr_bytes += mr.length < beyond_any_memory ? mr.length.value_or(0) : 0;
    }
};

template <auto Kind, auto Count>
Cell count_if_read(const Usage& row) {
    return row.on->*Kind ? Cell(row.*Count) : Cell();
}

}  // namespace

std::string process_table(Format format, const std::vector<DeviceHoldings>& holdings,
                          const Processes& processes) {
    // Processes sort first, then owners that have gone, then the kernel.
    using Key = std::tuple<std::string_view, ProcessId, DeviceIndex>;
    std::map<Key, Usage> usages;
    for (const DeviceHoldings& on : holdings) {
        on.each_kind([&](const auto& objects) {
            for (const auto& object : objects) {
                const Process* process = process_of(object.owner, processes);
                const Key key{object.owner.kernel_module, process != nullptr ? process->pid : ProcessId{~0U},
                              on.device->index};
                usages.try_emplace(key, Usage{&on, &object.owner, &processes}).first->second.add(object);
            }
        });
    }
    const Columns<Usage> columns{
        {"PID", [](const Usage& row) { return owner_pid(*row.owner, *row.processes); }},
        {"COMM", [](const Usage& row) { return owner_name(*row.owner, *row.processes); }},
        {"DEV", [](const Usage& row) -> Cell { return row.on->device->name; }},
        {"QPS", count_if_read<&DeviceHoldings::qps, &Usage::qps>},
        {"CQS", count_if_read<&DeviceHoldings::cqs, &Usage::cqs>},
        {"MRS", count_if_read<&DeviceHoldings::mrs, &Usage::mrs>},
        {"MR_BYTES", count_if_read<&DeviceHoldings::mrs, &Usage::mr_bytes>},
        {"CM_IDS", count_if_read<&DeviceHoldings::cm_ids, &Usage::cm_ids>},
        {"CGROUP", [](const Usage& row) { return of_process(*row.owner, *row.processes, &Process::cgroup); }},
    };
    Table table(format, columns);
    for (const auto& entry : usages) {
        table.add(entry.second);
    }
    return table.finish();
}

}  // namespace rdmafs::text
