#include "formatters/resource_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formatters/addresses.hpp"

namespace rdmafs::text {
namespace {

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
template <auto Member>
constexpr auto of = [](const auto& row) -> Cell { return row.object.*Member; };
constexpr auto dev = [](const auto& row) -> Cell { return row.device.name; };
constexpr auto id = [](const auto& row) -> Cell { return row.object.id; };
constexpr auto pid = [](const auto& row) { return owner_pid(row.object.owner, row.around.processes); };
constexpr auto comm = [](const auto& row) { return owner_name(row.object.owner, row.around.processes); };
constexpr auto driver = [](const auto& row) { return comma_list(row.object.driver, detail_text); };
constexpr auto counter_name = [](const auto& row) { return row.counter ? Cell(row.counter->name) : Cell(); };
constexpr auto counter_value = [](const auto& row) {
    return row.counter ? Cell(row.counter->value) : Cell();
};

Columns<Row<CmId>> columns(std::type_identity<CmId> /*kind*/) {
    return {
        {"DEV", dev},
        {"PORT", of<&CmId::port>},
        {"ID", id},
        {"NETDEV",
         [](const Row<CmId>& row) -> Cell { return row.around.netdevs.find(row.device.index, row.object); }},
        {"SRC", [](const Row<CmId>& row) -> Cell { return endpoint(row.object.source); }},
        {"DST", [](const Row<CmId>& row) -> Cell { return endpoint(row.object.destination); }},
        {"PS", of<&CmId::port_space>},
        {"STATE", of<&CmId::state>},
        {"QPN", of<&CmId::qpn>},
        {"TYPE", of<&CmId::qp_type>},
        {"NODE_TYPE", [](const Row<CmId>& row) -> Cell { return row.device.node_type; }},
        {"PID", pid},
        {"COMM", comm},
        {"DRIVER", driver},
    };
}

Columns<Row<Qp>> columns(std::type_identity<Qp> /*kind*/) {
    return {
        {"DEV", dev},
        {"PORT", of<&Qp::port>},
        {"QPN", of<&Qp::qpn>},
        {"RQPN", of<&Qp::remote_qpn>},
        {"TYPE", of<&Qp::type>},
        {"STATE", of<&Qp::state>},
        {"SQ_PSN", of<&Qp::send_psn>},
        {"RQ_PSN", of<&Qp::receive_psn>},
        {"MIG_STATE", of<&Qp::migration_state>},
        {"PDN", of<&Qp::pd>},
        {"PID", pid},
        {"COMM", comm},
        {"SUBTYPE", of<&Qp::subtype>},
        {"DRIVER", driver},
    };
}

Columns<Row<Cq>> columns(std::type_identity<Cq> /*kind*/) {
    return {
        {"DEV", dev},
        {"CQN", id},
        {"CQE", of<&Cq::entries>},
        {"USERS", of<&Cq::users>},
        {"POLL_CTX", of<&Cq::poll_context>},
        {"ADAPTIVE_MODERATION", of<&Cq::adaptive_moderation>},
        {"CTXN", of<&Cq::context>},
        {"PID", pid},
        {"COMM", comm},
        {"DRIVER", driver},
    };
}

Columns<Row<Mr>> columns(std::type_identity<Mr> /*kind*/) {
    return {{"DEV", dev}, {"MRN", id},    {"MRLEN", of<&Mr::length>}, {"PDN", of<&Mr::pd>},
            {"PID", pid}, {"COMM", comm}, {"DRIVER", driver}};
}

Columns<Row<MrStatistics>> columns(std::type_identity<MrStatistics> /*kind*/) {
    return {{"DEV", dev}, {"MRN", id}, {"COUNTER", counter_name}, {"VALUE", counter_value}};
}

Columns<Row<Pd>> columns(std::type_identity<Pd> /*kind*/) {
    return {{"DEV", dev}, {"PDN", id},    {"USERS", of<&Pd::users>}, {"CTXN", of<&Pd::context>},
            {"PID", pid}, {"COMM", comm}, {"DRIVER", driver}};
}

Columns<Row<Srq>> columns(std::type_identity<Srq> /*kind*/) {
    return {
        {"DEV", dev},
        {"SRQN", id},
        {"TYPE", of<&Srq::type>},
        {"LQPN", [](const Row<Srq>& row) { return comma_list(row.object.qps, range_text); }},
        {"PDN", of<&Srq::pd>},
        {"CQN", of<&Srq::cq>},
        {"PID", pid},
        {"COMM", comm},
        {"DRIVER", driver},
    };
}

Columns<Row<Context>> columns(std::type_identity<Context> /*kind*/) {
    return {{"DEV", dev}, {"CTXN", id}, {"PID", pid}, {"COMM", comm}, {"DRIVER", driver}};
}

Columns<Row<QpCounter>> columns(std::type_identity<QpCounter> /*kind*/) {
    return {
        {"DEV", dev},
        {"PORT", of<&QpCounter::port>},
        {"ID", id},
        {"MODE", of<&QpCounter::mode>},
        {"QP_TYPE", of<&QpCounter::qp_type>},
        {"PID", pid},
        {"COMM", comm},
        {"QPS", [](const Row<QpCounter>& row) { return comma_list(row.object.qps, qpn_text); }},
        {"COUNTER", counter_name},
        {"VALUE", counter_value},
    };
}

Columns<Row<FrmrPool>> columns(std::type_identity<FrmrPool> /*kind*/) {
    return {
        {"DEV", dev},
        {"ATS", [](const Row<FrmrPool>& row) -> Cell { return row.object.key.address_translation; }},
        {"ACCESS_FLAGS", [](const Row<FrmrPool>& row) -> Cell { return row.object.key.access_flags; }},
        {"VENDOR_KEY", [](const Row<FrmrPool>& row) -> Cell { return row.object.key.vendor_key; }},
        {"KERNEL_VENDOR_KEY",
         [](const Row<FrmrPool>& row) -> Cell { return row.object.key.kernel_vendor_key; }},
        {"DMA_BLOCKS", [](const Row<FrmrPool>& row) -> Cell { return row.object.key.dma_blocks; }},
        {"QUEUED", of<&FrmrPool::queued>},
        {"IN_USE", of<&FrmrPool::in_use>},
        {"MAX_IN_USE", of<&FrmrPool::most_in_use>},
        {"PINNED", of<&FrmrPool::pinned>},
    };
}

template <class Object>
std::string table_of(Format format, const Inventory<Object>& inventory, const Surroundings& surroundings) {
    const Columns<Row<Object>> declared = columns(std::type_identity<Object>());
    Table table(format, declared);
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
        {"DEV", [](const DeviceSummary& row) -> Cell { return row.device->name; }},
        {"PD", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "pd"); }},
        {"CQ", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "cq"); }},
        {"QP", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "qp"); }},
        {"CM_ID", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "cm_id"); }},
        {"MR", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "mr"); }},
        {"CTX", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "ctx"); }},
        {"SRQ", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "srq"); }},
        {"COMP_CNTR", [](const DeviceSummary& row) -> Cell { return value_of(row.counts, "comp_cntr"); }},
        {"MAX_PD", [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "pd"); }},
        {"MAX_CQ", [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "cq"); }},
        {"MAX_QP", [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "qp"); }},
        {"MAX_MR", [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "mr"); }},
        {"MAX_SRQ", [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "srq"); }},
        {"MAX_COMP_CNTR",
         [](const DeviceSummary& row) -> Cell { return value_of(*row.maxima, "comp_cntr"); }},
    };
    return render(format, declared, summaries);
}

std::string frmr_pools_table(Format format, const Inventory<FrmrPool>& pools) {
    return table_of(format, pools, {});
}

std::string bindings_table(std::span<const QpCounter> counters) {
    using Binding = std::pair<Qpn, CounterId>;
    std::vector<Binding> bindings;
    for (const QpCounter& counter : counters) {
        for (const Qpn qp : counter.qps) {
            bindings.emplace_back(qp, counter.id);
        }
    }
    std::sort(bindings.begin(), bindings.end());
    const Columns<Binding> declared{
        {"QPN", [](const Binding& row) -> Cell { return row.first; }},
        {"COUNTER", [](const Binding& row) -> Cell { return row.second; }},
    };
    return render(Format::aligned, declared, bindings);
}

}  // namespace rdmafs::text
