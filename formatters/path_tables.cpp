#include "formatters/exposition.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {
namespace {

using enum ColumnRole;

template <auto Link, auto Field>
Cell of_link(const Topology& row) {
    const std::optional<PcieLink>& link = row.path.*Link;
    return link ? Cell((*link).*Field) : Cell();
}

std::optional<std::string> priorities_text(const FlowControl& control) {
    if (!control.lossless_priorities) {
        return std::nullopt;
    }
    std::string list;
    for (std::size_t priority = 0; priority < control.lossless_priorities->size(); ++priority) {
        list += control.lossless_priorities->test(priority) ? ',' + std::to_string(priority) : "";
    }
    return list.empty() ? "off" : list.substr(1);
}

std::optional<std::string> pause_text(const FlowControl& control) {
    if (!control.pause) {
        return std::nullopt;
    }
    return std::array{"off", "rx", "tx", "rx,tx"}.at((control.pause->received ? 1U : 0U) +
                                                     (control.pause->sent ? 2U : 0U));
}

template <auto Describe>
Cell common_setting(const EthernetPort& row) {
    std::optional<std::string> common;
    for (const PhysicalInterface& interface : row.interfaces) {
        const auto own = Describe(interface.flow_control);
        if (!own) {
            return {};
        }
        common = !common || common == own ? own : "mixed";
    }
    return {std::move(common)};
}

template <auto Total>
Cell sum_of(const EthernetPort& row) {
    std::uint64_t sum = 0;
    for (const PhysicalInterface& interface : row.interfaces) {
        const std::optional<std::uint64_t>& own = interface.totals.*Total;
        if (!own) {
            return {};
        }
        sum += *own;
    }
    return row.interfaces.empty() ? Cell() : Cell(sum);
}

void add_interface(Exposition& out, const Labels& labels, const PhysicalInterface& interface) {
    const EthernetTotals& totals = interface.totals;
    out.add({"rdma_ethernet_receive_pause_frames_total", "Pause frames received, of all priorities."}, labels,
            totals.received_pauses);
    out.add({"rdma_ethernet_transmit_pause_frames_total", "Pause frames sent, of all priorities."}, labels,
            totals.sent_pauses);
    out.add({"rdma_ethernet_discards_total", "Received frames that the port discarded."}, labels,
            totals.discards);
    out.add({"rdma_ethernet_crc_errors_total", "Received frames with a bad checksum."}, labels,
            totals.crc_errors);
    out.add({"rdma_ethernet_carrier_downs_total", "Times that the link went down."}, labels,
            totals.carrier_downs);
    const auto& [priorities, pause] = interface.flow_control;
    for (std::size_t priority = 0; priorities && priority < priorities->size(); ++priority) {
        out.add({"rdma_ethernet_pfc_enabled", "1 if the priority is lossless."},
                labels.with("priority", std::to_string(priority)), priorities->test(priority));
    }
    if (pause) {
        constexpr Metric enabled{"rdma_ethernet_pause_enabled", "1 if global pause is on in this direction."};
        out.add(enabled, labels.with("direction", "rx"), pause->received);
        out.add(enabled, labels.with("direction", "tx"), pause->sent);
    }
}

}  // namespace

std::string topology_table(Format format, const std::vector<Topology>& adapters) {
    const Columns<Topology> columns{
        {"DEV", key, device_name},
        {"PCI", setting, member<&Topology::pci_address>},
        {"NUMA", setting, member<&Topology::numa_node>},
        {"CPUS", setting, member<&Topology::cpus>},
        {"GTS", setting, of_link<&PciePath::slowest, &PcieLink::gigatransfers>},
        {"WIDTH", setting, of_link<&PciePath::slowest, &PcieLink::width>},
        {"MAX_GTS", setting, of_link<&PciePath::own_best, &PcieLink::gigatransfers>},
        {"MAX_WIDTH", setting, of_link<&PciePath::own_best, &PcieLink::width>},
        {"SLOWEST", setting, [](const Topology& row) -> Cell { return row.path.below_slowest; }},
        {"GPUS", setting, [](const Topology& row) { return comma_list(row.gpus, std::identity()); }},
        {"GPU_PATH", setting, member<&Topology::gpu_path>},
        {"ACS", setting,
         [](const Topology& row) {
             const auto& ports = row.path.redirecting_ports;
             return ports ? Cell(ports->empty() ? "off" : "on") : Cell();
         }},
    };
    return render(format, columns, adapters);
}

std::string ethernet_table(Format format, const std::vector<EthernetPort>& ports) {
    const Columns<EthernetPort> columns{
        {"DEV", key, device_name},
        {"PORT", key, member<&EthernetPort::port>},
        {"NETDEV", unique,
         [](const EthernetPort& row) {
             return comma_list(row.interfaces, [](const PhysicalInterface& each) { return each.name; });
         }},
        {"MTU", setting, member<&EthernetPort::mtu>},
        {"ROCE_MTU", setting, member<&EthernetPort::roce_mtu>},
        {"PFC", setting, common_setting<priorities_text>},
        {"PAUSE", setting, common_setting<pause_text>},
        {"RX_PAUSE", counter, sum_of<&EthernetTotals::received_pauses>},
        {"TX_PAUSE", counter, sum_of<&EthernetTotals::sent_pauses>},
        {"DISCARDS", counter, sum_of<&EthernetTotals::discards>},
        {"CRC_ERRORS", counter, sum_of<&EthernetTotals::crc_errors>},
        {"CARRIER_DOWNS", counter, sum_of<&EthernetTotals::carrier_downs>},
    };
    return render(format, columns, ports);
}

std::string ethernet_metrics(Format /*format*/, const std::vector<EthernetPort>& ports) {
    Exposition out;
    for (const EthernetPort& port : ports) {
        const Labels labels = Labels(*port.device).on(port.port);
        out.add({"rdma_ethernet_mtu_bytes", "The MTU of the port's interface."}, labels, port.mtu);
        out.add({"rdma_ethernet_roce_mtu_bytes", "The RDMA MTU that follows from it."}, labels,
                port.roce_mtu);
        for (const PhysicalInterface& interface : port.interfaces) {
            add_interface(out, labels.with("netdev", interface.name), interface);
        }
    }
    return out.finish();
}

}  // namespace rdmafs::text
