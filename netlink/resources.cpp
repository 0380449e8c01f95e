#include "netlink/resources.hpp"

#include <utility>

namespace rdmafs {

using netlink::Attr;
using netlink::Attributes;
using netlink::Bytes;
using netlink::Command;
using netlink::payload_as;

namespace {

Owner decode_owner(const Attributes& row) {
    Owner owner{row.get<ThreadId>(Attr::res_pid), row.text(Attr::res_kern_name).value_or("")};
    if (owner.thread == ThreadId{0}) {  // how older kernels say that it has gone
        owner.thread.reset();
    }
    return owner;
}

// The nest is a flat run of a name, perhaps a print type, and a value, over and over.
DriverDetails decode_driver_details(const Attributes& row) {
    DriverDetails details;
    const auto nest = row.bytes(Attr::driver);
    if (!nest) {
        return details;
    }
    std::optional<std::string> name;
    bool hexadecimal = false;
    const auto add = [&](auto value) {
        if (name) {
            details.push_back(
                {*std::exchange(name, std::nullopt), std::move(value), std::exchange(hexadecimal, false)});
        }
    };
    netlink::for_each_attribute(*nest, [&](Attr type, Bytes payload) {
        switch (type) {
            case Attr::driver_string:
                if (name) {
                    add(netlink::payload_text(payload));
                } else {
                    name = netlink::payload_text(payload);
                }
                break;
            case Attr::driver_print_type: hexadecimal = payload_as<std::uint8_t>(payload) == 1; break;
            case Attr::driver_s32: add(std::int64_t{payload_as<std::int32_t>(payload)}); break;
            case Attr::driver_u32: add(std::uint64_t{payload_as<std::uint32_t>(payload)}); break;
            case Attr::driver_s64: add(payload_as<std::int64_t>(payload)); break;
            case Attr::driver_u64: add(payload_as<std::uint64_t>(payload)); break;
            case Attr::pad: break;
            default: name.reset(); break;  // a value of a kind that we do not know
        }
    });
    return details;
}

template <class Object>
TrackedObject decode_tracked(const Attributes& row) {
    return {row.get<ObjectId>(Object::kind.id), decode_owner(row), decode_driver_details(row)};
}

std::vector<QpnRange> decode_qpn_ranges(const Attributes& row) {
    std::vector<QpnRange> ranges;
    if (row.has(Attr::res_qp)) {
        row.each(Attr::res_qp, Attr::res_qp_entry, [&](const Attributes& entry) {
            const auto single = entry.get<Qpn>(Attr::res_lqpn);
            ranges.push_back(single ? QpnRange{*single, *single}
                                    : QpnRange{entry.required<Qpn>(Attr::min_range),
                                               entry.required<Qpn>(Attr::max_range)});
        });
    }
    return ranges;
}

}  // namespace

Counters netlink::decode_counters(const Attributes& row) {
    Counters counters;
    row.each(Attr::stat_hwcounters, Attr::stat_hwcounter_entry, [&](const Attributes& entry) {
        counters.push_back({entry.required_text(Attr::stat_hwcounter_entry_name),
                            entry.required<std::uint64_t>(Attr::stat_hwcounter_entry_value)});
    });
    return counters;
}

const netlink::ObjectKind Qp::kind{.name = "qp",
                                   .served_if = &Features::qps,
                                   .command = Command::res_qp_get,
                                   .table = Attr::res_qp,
                                   .entry = Attr::res_qp_entry,
                                   .id = Attr::res_lqpn,
                                   .asked_by_port = true,
                                   .in_firmware = true};

Qp Qp::decode(const Attributes& row) {
    return {
        .qpn = row.required<Qpn>(Attr::res_lqpn),
        .port = row.get<PortNumber>(Attr::port_index),
        .remote_qpn = row.get<Qpn>(Attr::res_rqpn),
        .type = row.get<QpType>(Attr::res_type),
        .state = row.get<QpState>(Attr::res_state),
        .migration_state = row.get<MigrationState>(Attr::res_path_mig_state),
        .send_psn = row.get<std::uint32_t>(Attr::res_sq_psn),
        .receive_psn = row.get<std::uint32_t>(Attr::res_rq_psn),
        .pd = row.get<ObjectId>(Attr::res_pdn),
        .subtype = row.text(Attr::res_subtype),
        .owner = decode_owner(row),
        .driver = decode_driver_details(row),
    };
}

const netlink::ObjectKind CmId::kind{.name = "cm_id",
                                     .served_if = &Features::basic_objects,
                                     .command = Command::res_cm_id_get,
                                     .table = Attr::res_cm_id,
                                     .entry = Attr::res_cm_id_entry,
                                     .id = Attr::res_cm_idn,
                                     .asked_by_port = true};

CmId CmId::decode(const Attributes& row) {
    return {
        decode_tracked<CmId>(row),
        row.get<PortNumber>(Attr::port_index),
        row.get<Qpn>(Attr::res_lqpn),
        row.get<QpType>(Attr::res_type),
        row.required<CmState>(Attr::res_state),
        row.required<PortSpace>(Attr::res_ps),
        netlink::decode_address(row.bytes(Attr::res_src_addr)),
        netlink::decode_address(row.bytes(Attr::res_dst_addr)),
    };
}

const netlink::ObjectKind Cq::kind{.name = "cq",
                                   .served_if = &Features::basic_objects,
                                   .command = Command::res_cq_get,
                                   .table = Attr::res_cq,
                                   .entry = Attr::res_cq_entry,
                                   .id = Attr::res_cqn};

Cq Cq::decode(const Attributes& row) {
    return {
        decode_tracked<Cq>(row),
        row.get<std::uint32_t>(Attr::res_cqe),
        row.get<std::uint64_t>(Attr::res_usecnt),
        row.get<PollContext>(Attr::res_poll_ctx),
        row.get<Switch>(Attr::dev_dim),
        row.get<ObjectId>(Attr::res_ctxn),
    };
}

const netlink::ObjectKind Mr::kind{.name = "mr",
                                   .served_if = &Features::basic_objects,
                                   .command = Command::res_mr_get,
                                   .table = Attr::res_mr,
                                   .entry = Attr::res_mr_entry,
                                   .id = Attr::res_mrn};

Mr Mr::decode(const Attributes& row) {
    return {decode_tracked<Mr>(row), row.get<std::uint64_t>(Attr::res_mrlen),
            row.get<ObjectId>(Attr::res_pdn)};
}

const netlink::ObjectKind MrStatistics::kind{.name = "mr_stats",
                                             .served_if = &Features::mr_statistics,
                                             .command = Command::stat_get,
                                             .table = Attr::res_mr,
                                             .entry = Attr::res_mr_entry,
                                             .id = Attr::res_mrn,
                                             .statistics_of = Attr::res_mr,
                                             .counted_as = "mr"};

MrStatistics MrStatistics::decode(const Attributes& row) {
    return {decode_tracked<MrStatistics>(row),
            row.has(Attr::stat_hwcounters) ? netlink::decode_counters(row) : Counters()};
}

const netlink::ObjectKind Pd::kind{.name = "pd",
                                   .served_if = &Features::basic_objects,
                                   .command = Command::res_pd_get,
                                   .table = Attr::res_pd,
                                   .entry = Attr::res_pd_entry,
                                   .id = Attr::res_pdn};

Pd Pd::decode(const Attributes& row) {
    return {decode_tracked<Pd>(row), row.get<std::uint64_t>(Attr::res_usecnt),
            row.get<ObjectId>(Attr::res_ctxn)};
}

const netlink::ObjectKind Srq::kind{.name = "srq",
                                    .served_if = &Features::srqs,
                                    .command = Command::res_srq_get,
                                    .table = Attr::res_srq,
                                    .entry = Attr::res_srq_entry,
                                    .id = Attr::res_srqn,
                                    .unbounded_rows = true};

Srq Srq::decode(const Attributes& row) {
    return {
        decode_tracked<Srq>(row),         row.get<SrqType>(Attr::res_type), decode_qpn_ranges(row),
        row.get<ObjectId>(Attr::res_pdn), row.get<ObjectId>(Attr::res_cqn),
    };
}

const netlink::ObjectKind Context::kind{.name = "ctx",
                                        .served_if = &Features::contexts,
                                        .command = Command::res_ctx_get,
                                        .table = Attr::res_ctx,
                                        .entry = Attr::res_ctx_entry,
                                        .id = Attr::res_ctxn};

Context Context::decode(const Attributes& row) {
    return {decode_tracked<Context>(row)};
}

const netlink::ObjectKind QpCounter::kind{.name = "qp_counters",
                                          .served_if = &Features::statistics,
                                          .command = Command::stat_get,
                                          .table = Attr::stat_counter,
                                          .entry = Attr::stat_counter_entry,
                                          .id = Attr::stat_counter_id,
                                          .statistics_of = Attr::res_qp,
                                          .counted_as = {},
                                          .asked_by_port = true,
                                          .unbounded_rows = true};

QpCounter QpCounter::decode(const Attributes& row) {
    QpCounter counter{
        .id = row.required<CounterId>(Attr::stat_counter_id),
        .port = row.required<PortNumber>(Attr::port_index),
        .mode = row.required<BindingMode>(Attr::stat_mode),
        .qp_type = row.get<QpType>(Attr::res_type),
        .owner = decode_owner(row),
        .counters = netlink::decode_counters(row),
    };
    row.each(Attr::res_qp, Attr::res_qp_entry,
             [&](const Attributes& entry) { counter.qps.push_back(entry.required<Qpn>(Attr::res_lqpn)); });
    return counter;
}

}  // namespace rdmafs
