#include "formatters/resource_tables.hpp"

#include <fmt/format.h>

#include "formatters/addresses.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::text {
namespace {

using enum ColumnRole;

template <class Object>
struct Row {
    const Device& device;
    const Object& object;
    const Surroundings& around;
    const Counter* counter = nullptr;  // objects with counters have a row for each
};

std::string detail_text(const DriverDetail& detail) {
    const auto show = [&](const auto& value) {
        if constexpr (std::is_integral_v<std::decay_t<decltype(value)>>) {
            if (detail.hexadecimal) {
                return fmt::format("{}={:#x}", detail.name, value);
            }
        }
        return fmt::format("{}={}", detail.name, value);
    };
    return std::visit(show, detail.value);
}

std::string qpn_text(Qpn qpn) {
    return std::to_string(raw(qpn));
}

std::string range_text(const QpnRange& range) {
    return range.first == range.last ? qpn_text(range.first)
                                     : qpn_text(range.first) + '-' + qpn_text(range.last);
}

// The cells that kinds have in common. Each converts to the column type of any kind that has the field.
template <auto... Members>
constexpr auto of = [](const auto& row) { return member<Members...>(row.object); };
constexpr auto dev = [](const auto& row) -> Cell { return row.device.name; };
constexpr auto id = [](const auto& row) -> Cell { return row.object.id; };
constexpr auto pid = [](const auto& row) {
    return of_process(row.object.owner, row.around.processes, &Process::pid);
};
constexpr auto comm = [](const auto& row) { return owner_name(row.object.owner, row.around.processes); };
constexpr auto driver = [](const auto& row) { return comma_list(row.object.driver, detail_text); };
constexpr auto counter_name = [](const auto& row) { return row.counter ? Cell(row.counter->name) : Cell(); };
constexpr auto counter_value = [](const auto& row) {
    return row.counter ? Cell(row.counter->value) : Cell();
};

// The last three columns of most kinds.
template <class Object>
Columns<Row<Object>> with_owner(Columns<Row<Object>> columns) {
    columns.insert(columns.end(), {{"PID", owner, pid}, {"COMM", owner, comm}, {"DRIVER", unique, driver}});
    return columns;
}

Columns<Row<CmId>> columns(std::type_identity<CmId> /*kind*/) {
    return with_owner<CmId>({
        {"DEV", key, dev},
        {"PORT", key, of<&CmId::port>},
        {"ID", key, id},
        {"NETDEV", unique,
         [](const Row<CmId>& row) -> Cell { return row.around.netdevs.find(row.device.index, row.object); }},
        {"SRC", unique, [](const Row<CmId>& row) -> Cell { return endpoint(row.object.source); }},
        {"DST", unique, [](const Row<CmId>& row) -> Cell { return endpoint(row.object.destination); }},
        {"PS", unique, of<&CmId::port_space>},
        {"STATE", unique, of<&CmId::state>},
        {"QPN", key, of<&CmId::qpn>},
        {"TYPE", unique, of<&CmId::qp_type>},
        {"NODE_TYPE", unique, [](const Row<CmId>& row) -> Cell { return row.device.node_type; }},
    });
}

Columns<Row<Qp>> columns(std::type_identity<Qp> /*kind*/) {
    return {
        {"DEV", key, dev},
        {"PORT", key, of<&Qp::port>},
        {"QPN", key, of<&Qp::qpn>},
        {"RQPN", unique, of<&Qp::remote_qpn>},
        {"TYPE", unique, of<&Qp::type>},
        {"STATE", unique, of<&Qp::state>},
        {"SQ_PSN", unique, of<&Qp::send_psn>},
        {"RQ_PSN", unique, of<&Qp::receive_psn>},
        {"MIG_STATE", unique, of<&Qp::migration_state>},
        {"PDN", unique, of<&Qp::pd>},
        {"PID", owner, pid},
        {"COMM", owner, comm},
        {"SUBTYPE", unique, of<&Qp::subtype>},
        {"DRIVER", unique, driver},
    };
}

Columns<Row<Cq>> columns(std::type_identity<Cq> /*kind*/) {
    return with_owner<Cq>({
        {"DEV", key, dev},
        {"CQN", key, id},
        {"CQE", unique, of<&Cq::entries>},
        {"USERS", unique, of<&Cq::users>},
        {"POLL_CTX", unique, of<&Cq::poll_context>},
        {"ADAPTIVE_MODERATION", unique, of<&Cq::adaptive_moderation>},
        {"CTXN", key, of<&Cq::context>},
    });
}

Columns<Row<Mr>> columns(std::type_identity<Mr> /*kind*/) {
    return with_owner<Mr>({{"DEV", key, dev},
                           {"MRN", key, id},
                           {"MRLEN", unique, of<&Mr::length>},
                           {"PDN", unique, of<&Mr::pd>}});
}

Columns<Row<MrStatistics>> columns(std::type_identity<MrStatistics> /*kind*/) {
    return {{"DEV", key, dev},
            {"MRN", key, id},
            {"COUNTER", key, counter_name},
            {"VALUE", counter, counter_value}};
}

Columns<Row<Pd>> columns(std::type_identity<Pd> /*kind*/) {
    return with_owner<Pd>({{"DEV", key, dev},
                           {"PDN", unique, id},
                           {"USERS", unique, of<&Pd::users>},
                           {"CTXN", key, of<&Pd::context>}});
}

Columns<Row<Srq>> columns(std::type_identity<Srq> /*kind*/) {
    return with_owner<Srq>({
        {"DEV", key, dev},
        {"SRQN", key, id},
        {"TYPE", unique, of<&Srq::type>},
        {"LQPN", unique, [](const Row<Srq>& row) { return comma_list(row.object.qps, range_text); }},
        {"PDN", unique, of<&Srq::pd>},
        {"CQN", key, of<&Srq::cq>},
    });
}

Columns<Row<Context>> columns(std::type_identity<Context> /*kind*/) {
    return with_owner<Context>({{"DEV", key, dev}, {"CTXN", key, id}});
}

Columns<Row<QpCounter>> columns(std::type_identity<QpCounter> /*kind*/) {
    return {
        {"DEV", key, dev},
        {"PORT", key, of<&QpCounter::port>},
        {"ID", key, id},
        {"MODE", unique, of<&QpCounter::mode>},
        {"QP_TYPE", unique, of<&QpCounter::qp_type>},
        {"PID", owner, pid},
        {"COMM", owner, comm},
        {"QPS", unique, [](const Row<QpCounter>& row) { return comma_list(row.object.qps, qpn_text); }},
        {"COUNTER", key, counter_name},
        {"VALUE", counter, counter_value},
    };
}

Columns<Row<FrmrPool>> columns(std::type_identity<FrmrPool> /*kind*/) {
    return {
        {"DEV", key, dev},
        {"ATS", unique, of<&FrmrPool::key, &FrmrPool::Key::address_translation>},
        {"ACCESS_FLAGS", unique, of<&FrmrPool::key, &FrmrPool::Key::access_flags>},
        {"VENDOR_KEY", unique, of<&FrmrPool::key, &FrmrPool::Key::vendor_key>},
        {"KERNEL_VENDOR_KEY", unique, of<&FrmrPool::key, &FrmrPool::Key::kernel_vendor_key>},
        {"DMA_BLOCKS", unique, of<&FrmrPool::key, &FrmrPool::Key::dma_blocks>},
        {"QUEUED", unique, of<&FrmrPool::queued>},
        {"IN_USE", unique, of<&FrmrPool::in_use>},
        {"MAX_IN_USE", unique, of<&FrmrPool::most_in_use>},
        {"PINNED", unique, of<&FrmrPool::pinned>},
    };
}

template <class Object>
std::string table_of(Format format, const Inventory<Object>& inventory, const Surroundings& surroundings) {
    const Columns<Row<Object>> declared = columns(std::type_identity<Object>());
    TableBuilder table(format, declared);
    for (const auto& [device, objects] : inventory) {
        for (const Object& object : objects) {
            std::span<const Counter> counters;
            if constexpr (requires { object.counters; }) {
                counters = object.counters;
            }
            for (const Counter& counter : counters) {
                table.add({*device, object, surroundings, &counter});
            }
            if (counters.empty()) {
                table.add({*device, object, surroundings});
            }
        }
    }
    return table.finish();
}

}  // namespace

std::string resource_table(Format format, const AnyInventory& inventory, const Surroundings& surroundings) {
    return std::visit([&](const auto& of_kind) { return table_of(format, of_kind, surroundings); },
                      inventory);
}

std::string summary_table(Format format, const std::vector<DeviceSummary>& summaries) {
    const Columns<DeviceSummary> declared{
        {"DEV", key, device_name},
        {"PD", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "pd"); }},
        {"CQ", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "cq"); }},
        {"QP", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "qp"); }},
        {"CM_ID", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "cm_id"); }},
        {"MR", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "mr"); }},
        {"CTX", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "ctx"); }},
        {"SRQ", unique, [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "srq"); }},
        {"COMP_CNTR", unique,
         [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "comp_cntr"); }},
        {"MAX_PD", setting, [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "pd"); }},
        {"MAX_CQ", setting, [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "cq"); }},
        {"MAX_QP", setting, [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "qp"); }},
        {"MAX_MR", setting, [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "mr"); }},
        {"MAX_SRQ", setting, [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "srq"); }},
        {"MAX_COMP_CNTR", setting,
         [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "comp_cntr"); }},
    };
    return render(format, declared, summaries);
}

std::string frmr_pools_table(Format format, const Inventory<FrmrPool>& pools) {
    return table_of(format, pools, {Processes(), NetdevFinder()});
}

std::string bindings_table(Format format, const Inventory<QpCounter>& ports) {
    using Binding = std::pair<Qpn, CounterId>;
    std::vector<Binding> bindings;
    for (const DeviceObjects<QpCounter>& port : ports) {
        for (const QpCounter& counter : port.objects) {
            for (const Qpn qp : counter.qps) {
                bindings.emplace_back(qp, counter.id);
            }
        }
    }
    sort_by(bindings);
    const Columns<Binding> declared{
        {"QPN", key, member<&Binding::first>},
        {"COUNTER", key, member<&Binding::second>},
    };
    return render(format, declared, bindings);
}

}  // namespace rdmafs::text
