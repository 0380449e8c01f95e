#include "formatters/addresses.hpp"
#include "formatters/checks.hpp"
#include "formatters/exposition.hpp"
#include "formatters/reports.hpp"
#include "formatters/values.hpp"

namespace rdmafs::text {
namespace {

constexpr Metric statistic{"rdma_stat_total", "Each counter, in the hardware's own unit."};
constexpr Metric level{"rdma_stat_level", "Each of the hardware's values that can also fall."};

void add_link(Exposition& out, const Link& link) {
    constexpr double bytes_per_gigabit = 1e9 / 8;
    const Labels port = Labels(*link.device).on(link.port);
    out.add({"rdma_port_info", "The port's link layer, interface, PCI address and role, in labels."},
            port.with("layer", link.layer)
                .with("netdev", link.netdev)
                .with("pci", link.pci_address)
                .with("role", link.role),
            1);
    if (link.state) {
        out.add({"rdma_port_up", "1 if the port is ACTIVE."}, port, link.state == PortState::active ? 1 : 0);
        out.add({"rdma_port_state", "Logical state: 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE."}, port,
                raw(*link.state));
    }
    if (link.physical_state) {
        out.add({"rdma_port_physical_state", "Physical state: 2 polling, 3 disabled, 5 link up."}, port,
                raw(*link.physical_state));
    }
    if (link.gigabits_per_second) {
        out.add({"rdma_port_rate_bytes_per_second", "The link's nominal rate."}, port,
                static_cast<std::uint64_t>(*link.gigabits_per_second * bytes_per_gigabit));
    }
}

void add_counters(Exposition& out, const CounterSet& set) {
    const Labels owner = Labels(*set.device).on(set.port);
    Labels labels;
    for (const Reading& reading : set.readings) {
        labels.assign(owner, "counter", reading.name);
        out.add(reading.gauge ? level : statistic, labels, reading.value);
        if (reading.error) {
            out.add({"rdma_errors_total", "Each counter that counts errors."}, labels, reading.value);
        }
        if (reading.error && reading.value != 0U) {
            out.add(
                {"rdma_error_rise", "The growth within the window of each error counter that is not zero."},
                labels.with("kind", reading.error), reading.rise);
        }
        out.add({"rdma_stat_saturated", "1 if the counter has stopped at its largest value."}, labels,
                reading.saturated);
    }
    out.add({"rdma_port_receive_bytes_total", "Bytes received."}, owner, set.traffic.received_bytes);
    out.add({"rdma_port_transmit_bytes_total", "Bytes sent."}, owner, set.traffic.sent_bytes);
    out.add({"rdma_port_receive_packets_total", "Packets received."}, owner, set.traffic.received_packets);
    out.add({"rdma_port_transmit_packets_total", "Packets sent."}, owner, set.traffic.sent_packets);
}

void add_verdict(Exposition& out, const Verdict& verdict) {
    out.add({"rdma_health_status", "The verdict: 0 ok, 1 warning, 2 critical, 3 unknown."}, {},
            raw(verdict.status));
    for (const Finding& finding : verdict.findings) {
        const Labels labels =
            Labels().with("device", finding.device).on(finding.port).with("check", finding.check);
        // Several expectations of the whole node can fail at once, and differ in nothing else.
        out.add({"rdma_health_finding", "1 for each finding, with its check and severity in labels."},
                labels.with("severity", std::optional(finding.severity))
                    .with("counter", finding.is_counter ? std::optional(finding.check) : std::nullopt)
                    .with("expected", finding.device ? std::nullopt : std::optional(finding.expected))
                    .with("pci", finding.pci_address),
                1);
        if (finding.severity != Severity::note) {
            // A running count would make a new series at every scrape.
            const bool is_count = finding.is_counter || finding.check == "crc_errors";
            out.add({"rdma_health_finding_info",
                     "What was found and what to try first, in labels, for each finding but a note."},
                    labels.with("pci", finding.pci_address)
                        .with("found", is_count ? std::nullopt : std::optional(finding.found))
                        .with("expected", finding.expected)
                        .with("advice", check_named(finding.check).advice)
                        .with("serial", finding.cable_serial),
                    1);
        }
    }
}

}  // namespace

std::string prometheus_metrics(const Metrics& all) {
    Exposition out;
    add_verdict(out, all.verdict);
    for (std::size_t at = 0; at < all.devices; ++at) {
        const DeviceMetrics metrics = all.of_device(at);
        const Adapter& adapter = metrics.adapter;
        const Device& device = *adapter.device;
        const Labels labels(device);
        const auto node_guid = metrics.node_guid ? std::optional(guid(*metrics.node_guid)) : std::nullopt;
        out.add({"rdma_device_info", "The device's identity, in labels."},
                labels.with("node_guid", node_guid)
                    .with("firmware", adapter.firmware)
                    .with("protocol", device.protocol)
                    .with("role", adapter.role)
                    .with("driver", adapter.driver)
                    .with("board", adapter.board),
                1);
        out.add({"rdma_device_readable", "1 if every query of the device was answered."}, labels,
                metrics.readable ? 1 : 0);
        for (const Link& link : metrics.links) {
            if (link.port) {
                add_link(out, link);
            }
        }
        for (const CounterSet& set : metrics.counters) {
            add_counters(out, set);
        }
        for (const PortMode& port : metrics.modes) {
            out.add({"rdma_port_stat_mode", "How QPs are bound to counters, in the mode label."},
                    labels.on(port.port).with("mode", counter_mode(port.mode)), 1);
        }
        for (const Counter& count : metrics.resources) {
            out.add({"rdma_resources", "Objects of each kind on the device."},
                    labels.with("kind", count.name), count.value);
        }
    }
    return out.finish();
}

}  // namespace rdmafs::text
