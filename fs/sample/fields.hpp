#pragma once

#include <string_view>

#include "fs/sample/frame.hpp"

// The names under which records are encoded. Users keep what was encoded, so a name here never changes its
// meaning, even if the member is renamed.
namespace rdmafs {

// visit() hands all members to one call. Tuples of them would take seconds to compile.
template <class Record>
struct Fields;

// Names every member, in order; one that is forgotten does not compile.
#define RDMAFS_FIELDS(Record, ...)                              \
    template <>                                                 \
    struct Fields<Record> {                                     \
        static constexpr std::string_view names = #__VA_ARGS__; \
        static auto visit(auto& record, const auto& visitor) {  \
            auto& [__VA_ARGS__] = record;                       \
            return visitor(__VA_ARGS__);                        \
        }                                                       \
    }

// For a record with a base, whose members cannot be bound so.
#define RDMAFS_OBJECT_FIELDS(Record, ...)                                             \
    template <>                                                                       \
    struct Fields<Record> {                                                           \
        static constexpr std::string_view names = "id, owner, driver, " #__VA_ARGS__; \
        static auto visit(auto& it, const auto& visitor) {                            \
            return visitor(it.id, it.owner, it.driver __VA_OPT__(, ) __VA_ARGS__);    \
        }                                                                             \
    }

RDMAFS_FIELDS(Device, index, name, ports, capabilities, firmware, node_guid, system_image_guid, node_type,
              adaptive_moderation, protocol, name_assign_type, type, parent_name);
RDMAFS_FIELDS(Port, state, physical_state, netdev, netdev_index, capabilities, subnet_prefix, lid, sm_lid,
              lid_mask_count);
RDMAFS_FIELDS(SystemSettings, netns_mode, copy_on_fork, privileged_qkey_mode, monitor_mode);
RDMAFS_FIELDS(Features, qps, basic_objects, contexts, srqs, statistics, mr_statistics, frmr_pools,
              object_ids);
RDMAFS_FIELDS(Interface, index, name, addresses, port_guid, parent, port_name, bond);
RDMAFS_FIELDS(Counter, name, value);
RDMAFS_FIELDS(CounterMode, mode, mask);
RDMAFS_FIELDS(GidEntry, index, gid, type, netdev);

RDMAFS_FIELDS(PcieLink, gigatransfers, width);
RDMAFS_FIELDS(PciePath, own_best, slowest, below_slowest, is_degraded, redirecting_ports);
RDMAFS_FIELDS(PciPlace, host_bridge, addresses);
RDMAFS_FIELDS(PciModel, vendor, device, subsystem_vendor, subsystem_device);
RDMAFS_FIELDS(PciFunction, kind, place, model, numa_node, driver, has_device, has_interface);
RDMAFS_FIELDS(ProductData, manages_switches, serial_number);

RDMAFS_FIELDS(Carrier, name, is_up, times_up, times_down, crc_errors);
RDMAFS_FIELDS(PortInterface, name, mtu, is_switched_off, is_bonded, carriers);
RDMAFS_FIELDS(FlowControl::Pause, received, sent);
RDMAFS_FIELDS(FlowControl, lossless_priorities, pause);
RDMAFS_FIELDS(EthernetTotals, received_pauses, sent_pauses, discards, crc_errors, carrier_downs);
RDMAFS_FIELDS(PhysicalInterface, name, flow_control, totals);

RDMAFS_FIELDS(Monitor::Limits, high_alarm, low_alarm, high_warning, low_warning);
RDMAFS_FIELDS(Monitor, values, limits);
RDMAFS_FIELDS(Module, vendor, part, serial, temperature, supply, received, sent);
RDMAFS_FIELDS(Cable, interface, down_reason, fec, module, counters);
RDMAFS_FIELDS(Sensor, label, temperature, limit);
RDMAFS_FIELDS(Reporter, name, is_in_error, errors);
RDMAFS_FIELDS(FunctionState, pcie_errors, has_verbs);
RDMAFS_FIELDS(CablePast, taken, is_up, times_down, gigabits_per_second, module, serial, was_empty, counters);
RDMAFS_FIELDS(PhysicalPast, cables, sensors, reporters, reported_errors, pcie_errors, has_verbs, had_verbs);

RDMAFS_FIELDS(Owner, thread, kernel_module);
RDMAFS_FIELDS(DriverDetail, name, value, hexadecimal);
RDMAFS_FIELDS(SocketAddress, bytes, scope, port, family);
RDMAFS_FIELDS(QpnRange, first, last);
RDMAFS_FIELDS(Qp, qpn, port, remote_qpn, type, state, migration_state, send_psn, receive_psn, pd, subtype,
              owner, driver);
RDMAFS_FIELDS(QpCounter, id, port, mode, qp_type, owner, qps, counters);
RDMAFS_OBJECT_FIELDS(CmId, it.port, it.qpn, it.qp_type, it.state, it.port_space, it.source, it.destination);
RDMAFS_OBJECT_FIELDS(Cq, it.entries, it.users, it.poll_context, it.adaptive_moderation, it.context);
RDMAFS_OBJECT_FIELDS(Mr, it.length, it.pd);
RDMAFS_OBJECT_FIELDS(MrStatistics, it.counters);
RDMAFS_OBJECT_FIELDS(Pd, it.users, it.context);
RDMAFS_OBJECT_FIELDS(Srq, it.type, it.qps, it.pd, it.cq);
RDMAFS_OBJECT_FIELDS(Context, );
RDMAFS_FIELDS(FrmrPool::Key, address_translation, access_flags, vendor_key, kernel_vendor_key, dma_blocks);
RDMAFS_FIELDS(FrmrPool, key, queued, in_use, most_in_use, pinned);
RDMAFS_FIELDS(Job, name, cgroup);
RDMAFS_FIELDS(Process, pid, comm, cgroup, job, uid, pinned_bytes, memlock_bytes, may_exceed_memlock);
RDMAFS_FIELDS(CgroupCharge, handles, max_handles, objects, max_objects, peak_handles, peak_objects,
              refused_handles, refused_objects);
RDMAFS_FIELDS(ChargedDevice, name, index);

RDMAFS_FIELDS(Need, parts, device, port);
RDMAFS_FIELDS(Moment, wall, since_boot);
RDMAFS_FIELDS(Identity, role, driver, bound_driver, board, pci_address, function_directory, physical_function,
              lower_interface, layers, firmware, node_guid, system_image_guid, node_type, may_manage_switches,
              lost_its_ports, shows_counters, is_fixed);
RDMAFS_FIELDS(Placement, numa_node, path, cpus, is_hidden);
RDMAFS_FIELDS(LinkState, attributes, gigabits_per_second, width, speed, guid, interfaces, interface,
              has_address);
RDMAFS_FIELDS(PortSample, number, role, link, counters, link_downs, gids, partition_keys, mode, qp_counters,
              cables);
RDMAFS_FIELDS(ObjectLists, cm_ids, qps, cqs, mrs, pds, srqs, contexts, mr_statistics);
RDMAFS_FIELDS(DeviceSample, device, identity, role, has_planes, placement, ports, counters, summary, maxima,
              frmr_pools, objects, failure, has_stalled, waits_for_network_lock, is_gone, function, sensors,
              reporters);
RDMAFS_FIELDS(Sample, need, began, time, is_still, features, unlisted, devices, system, pci, card_data,
              interfaces, ethernet, owners, charges, failure, accept_file);

RDMAFS_FIELDS(Rise, from, to, amount);
RDMAFS_FIELDS(Growth, rises);
RDMAFS_FIELDS(TrafficTotals, received_bytes, sent_bytes, received_packets, sent_packets);
RDMAFS_FIELDS(TrafficPoint, taken, totals);
RDMAFS_FIELDS(JobTraffic, received_bytes, sent_bytes, retries);
RDMAFS_FIELDS(Finding, severity, device, port, check, found, expected, is_counter, since, pci_address,
              cable_serial, is_excused);
RDMAFS_FIELDS(Verdict, status, findings, time);
RDMAFS_FIELDS(CounterPast, value, taken, compared, last_rise, growth, hourly, filled_by);
RDMAFS_FIELDS(FallCounter, times, taken, last_counted, falls);
RDMAFS_FIELDS(CarrierPast, mtu, carrier_downs, link_downs, has_link_downs, crc_errors);
RDMAFS_FIELDS(PortPast, taken, state, physical_state, rate, best_rate, best_rate_seen, was_up,
              has_just_come_up, is_recovering, is_restarting, is_unexplained, restarted, waiting_since,
              last_fall, falls_seen, link_downed, most_members, carriers, counters, traffic);
RDMAFS_FIELDS(DevicePast, name, guid, role, function_directory, is_away, is_reloading, came_back, returns,
              blocked_since, ports, counters, physical, firmware, pcie_link, is_from_store);
RDMAFS_FIELDS(BoundCounterPast, thread, cgroup, traffic);
RDMAFS_FIELDS(BoundCountersPast, taken, counters);
RDMAFS_FIELDS(JobPast, seen, traffic);
RDMAFS_FIELDS(Selector, check, place, port);
RDMAFS_FIELDS(Expectation, ports, gigabits_per_second);
RDMAFS_FIELDS(Acceptance, selector, found, until, until_as_typed, comment, pci_address, is_from_file,
              is_of_a_note, standing, lapsed);
RDMAFS_FIELDS(Settling, until, old_faults);
RDMAFS_FIELDS(Criteria, expectations, ignored, is_brief);
RDMAFS_FIELDS(Past, window, listed, devices, absent, judged, verdict, bound_counters, jobs, acceptances,
              accept_file, settling, may_be_anothers, not_recording, criteria);
RDMAFS_FIELDS(Frame, sample, past);

template <class T>
struct Fields<Got<T>> {
    static constexpr std::string_view names = "value, error, taken";
    static auto visit(auto& got, const auto& visitor) { return visitor(got.value, got.error, got.taken); }
};

template <class T>
concept Record = requires { Fields<T>::names; };

// Visits each `Wanted` in a value, however deep, except in what the value shares with others.
template <class Wanted, class T, class Visit>
void for_each_field(T& value, const Visit& visit) {
    if constexpr (std::is_same_v<T, Wanted>) {
        visit(value);
    } else if constexpr (Record<T>) {
        Fields<T>::visit(value, [&](auto&... fields) { (for_each_field<Wanted>(fields, visit), ...); });
    } else if constexpr (requires { value.has_value(); }) {
        value ? for_each_field<Wanted>(*value, visit) : void();
    } else if constexpr (requires { typename T::mapped_type; }) {
        for (auto& [key, item] : value) {
            for_each_field<Wanted>(item, visit);
        }
    } else if constexpr (requires { value.emplace_back(); }) {
        for (auto& item : value) {
            for_each_field<Wanted>(item, visit);
        }
    }
}

}  // namespace rdmafs
