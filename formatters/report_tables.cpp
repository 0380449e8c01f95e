#include <fmt/format.h>

#include "formatters/addresses.hpp"
#include "formatters/escape.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {
namespace {

using enum ColumnRole;

struct GidRow {
    const PortGids& port;
    const GidEntry& entry;
};

// Sysfs says "IB/RoCE v1" of every GID that is not RoCE v2.
Cell gid_type(const GidRow& row) {
    if (row.entry.type == "RoCE v2") {
        return "v2";
    }
    switch (row.port.fabric) {
        case Fabric::infiniband: return "IB";
        case Fabric::iwarp: return "iWARP";
        case Fabric::roce: return row.entry.type == "IB/RoCE v1" ? Cell("v1") : Cell(row.entry.type);
        default: return {};
    }
}

// Only a RoCE GID is an IP address.
Cell gid_address(const GidRow& row) {
    const bool is_address = row.port.fabric == Fabric::roce || row.entry.type == "RoCE v2";
    return is_address ? Cell(ip_address(row.entry.gid)) : Cell();
}

Cell is_suggested(const GidRow& row) {
    if (row.port.suggested == row.entry.index) {
        return "yes";
    }
    return row.port.fabric == Fabric::roce ? Cell("no") : Cell();
}

struct CounterRow {
    const CounterSet& set;
    const Reading* reading;  // nullptr stands for counters that could not be read
};

template <auto Member>
Cell of_reading(const CounterRow& row) {
    return row.reading != nullptr ? Cell(row.reading->*Member) : Cell();
}

Columns<CounterRow> counter_columns() {
    return {
        {"DEV", key, [](const CounterRow& row) -> Cell { return row.set.device->name; }},
        {"PORT", key, [](const CounterRow& row) -> Cell { return row.set.port; }},
        {"COUNTER", key, of_reading<&Reading::name>},
        {"VALUE", counter, of_reading<&Reading::value>},
    };
}

Cell is_saturated(const CounterRow& row) {
    if (row.reading == nullptr || !row.reading->value) {
        return {};
    }
    return row.reading->saturated.value_or(false) ? "yes" : "no";
}

Columns<CounterRow> error_columns() {
    Columns<CounterRow> columns = counter_columns();
    columns.push_back({"SATURATED", unique, is_saturated});
    columns.push_back({"KIND", setting, of_reading<&Reading::error>});
    columns.push_back({"RISE", counter, of_reading<&Reading::rise>});
    columns.push_back({"LAST_RISE", unique, of_reading<&Reading::last_rise>});
    return columns;
}

// Unknown is not zero, and a counter may have been reset since it rose.
bool may_show_errors(const Reading& reading) {
    return reading.error && reading.exists && (reading.value != 0U || reading.rise > 0U);
}

std::string counter_rows(Format format, const Columns<CounterRow>& columns,
                         const std::vector<CounterSet>& sets, bool (*is_shown)(const Reading&)) {
    TableBuilder table(format, columns);
    for (const CounterSet& set : sets) {
        for (const Reading& reading : set.readings) {
            if (is_shown(reading)) {
                table.add({set, &reading});
            }
        }
        if (!set.complete) {  // or it would look healthy
            table.add({set, nullptr});
        }
    }
    return table.finish();
}

std::string_view event_name(Event::Kind kind) {
    return nth_name(
        {"added", "removed", "renamed", "state", "rate", "flap", "lost", "finding", "cleared", "errors",
         "module", "boot", "kernel", "firmware", "pcie", "card", "accepted", "unaccepted"},
        raw(kind));
}

}  // namespace

std::string adapters_table(Format format, const std::vector<Adapter>& adapters) {
    const Columns<Adapter> columns{
        {"DEV", key, device_name},
        {"ROLE", setting, member<&Adapter::role>},
        {"PARENT", setting, member<&Adapter::parent>},
        {"DRIVER", setting, member<&Adapter::driver>},
        {"BOARD", setting, member<&Adapter::board>},
        {"FIRMWARE", setting, member<&Adapter::firmware>},
        {"PORTS", setting, member<&Adapter::ports>},
        {"PCI", setting, member<&Adapter::pci_address>},
    };
    return render(format, columns, adapters);
}

std::string links_table(Format format, const std::vector<Link>& links) {
    const Columns<Link> columns{
        {"DEV", key, device_name},
        {"PORT", key, member<&Link::port>},
        {"STATE", setting, member<&Link::state>},
        {"PHYS_STATE", setting, member<&Link::physical_state>},
        {"GBPS", setting, member<&Link::gigabits_per_second>},
        {"LAYER", setting, member<&Link::layer>},
        {"NETDEV", unique, member<&Link::netdev>},
        {"LID", unique, member<&Link::lid>},
        {"GUID", unique, [](const Link& row) { return row.guid ? Cell(guid(*row.guid)) : Cell(); }},
        {"PCI", setting, member<&Link::pci_address>},
        {"NUMA", setting, member<&Link::numa_node>},
        {"ROLE", setting, member<&Link::role>},
        {"WIDTH", setting, member<&Link::width>},
        {"SPEED", setting, member<&Link::speed>},
        {"SM_LID", setting, member<&Link::manager_lid>},
        {"PKEYS", setting,
         [](const Link& row) {
             return comma_list(row.partition_keys,
                               [](std::uint16_t key) { return fmt::format("{:#06x}", key); });
         }},
    };
    return render(format, columns, links);
}

std::string gids_table(Format format, const std::vector<PortGids>& ports) {
    const Columns<GidRow> columns{
        {"DEV", key, [](const GidRow& row) -> Cell { return row.port.device->name; }},
        {"PORT", key, [](const GidRow& row) -> Cell { return row.port.port; }},
        {"INDEX", key, [](const GidRow& row) -> Cell { return row.entry.index; }},
        {"GID", unique, [](const GidRow& row) -> Cell { return gid(row.entry.gid); }},
        {"IP", unique, gid_address},
        {"TYPE", unique, gid_type},
        {"NETDEV", unique, [](const GidRow& row) -> Cell { return row.entry.netdev; }},
        {"SUGGESTED", setting, is_suggested},
    };
    TableBuilder table(format, columns);
    for (const PortGids& port : ports) {
        for (const GidEntry& entry : port.entries) {
            table.add({port, entry});
        }
    }
    return table.finish();
}

std::string counters_table(Format format, const std::vector<CounterSet>& sets) {
    return counter_rows(format, counter_columns(), sets, [](const Reading&) { return true; });
}

std::string errors_table(Format format, const std::vector<CounterSet>& sets) {
    return counter_rows(format, error_columns(), sets, may_show_errors);
}

std::string errors_over_span_table(Format format, const std::vector<CounterSet>& sets) {
    Columns<CounterRow> columns = error_columns();
    columns.push_back({"EXACT", unique, [](const CounterRow& row) -> Cell {
                           return row.reading != nullptr && row.reading->is_exact ? "yes" : "no";
                       }});
    return counter_rows(format, columns, sets, may_show_errors);
}

std::string traffic_table(Format format, const std::vector<Traffic>& ports) {
    const Columns<Traffic> columns{
        {"DEV", key, device_name},
        {"PORT", key, member<&Traffic::port>},
        {"RX_BYTES", counter, member<&Traffic::totals, &TrafficTotals::received_bytes>},
        {"TX_BYTES", counter, member<&Traffic::totals, &TrafficTotals::sent_bytes>},
        {"RX_PACKETS", counter, member<&Traffic::totals, &TrafficTotals::received_packets>},
        {"TX_PACKETS", counter, member<&Traffic::totals, &TrafficTotals::sent_packets>},
        {"RX_BYTES_PER_S", unique, member<&Traffic::rates, &TrafficRates::received_bytes_per_second>},
        {"TX_BYTES_PER_S", unique, member<&Traffic::rates, &TrafficRates::sent_bytes_per_second>},
        {"INTERVAL_S", unique,
         [](const Traffic& row) { return row.rates.interval ? Cell(row.rates.interval->count()) : Cell(); }},
        {"RX_PACKETS_PER_S", unique, member<&Traffic::rates, &TrafficRates::received_packets_per_second>},
        {"TX_PACKETS_PER_S", unique, member<&Traffic::rates, &TrafficRates::sent_packets_per_second>},
    };
    return render(format, columns, ports);
}

std::string health_table(Format format, const Verdict& verdict) {
    const Columns<Finding> columns{
        {"SEVERITY", setting, member<&Finding::severity>},
        {"DEV", key, member<&Finding::device>},
        {"PORT", key, member<&Finding::port>},
        {"CHECK", key, member<&Finding::check>},
        {"FOUND", unique, member<&Finding::found>},
        {"EXPECTED", unique, member<&Finding::expected>},
        {"SINCE", unique, member<&Finding::since>},
        {"PCI", setting, member<&Finding::pci_address>},
    };
    return render(format, columns, verdict.findings);
}

std::string events_table(Format format, const std::vector<Event>& events) {
    const Columns<Event> columns{
        {"TIME", key, member<&Event::time>},
        {"DEV", key, member<&Event::device>},
        {"PORT", key, member<&Event::port>},
        {"EVENT", unique, [](const Event& row) -> Cell { return event_name(row.kind); }},
        {"DETAIL", unique, member<&Event::detail>},
    };
    return render(format, columns, events);
}

std::string event_fields(const Event& event) {
    return (event.device ? field(*event.device) : "-") + ' ' +
           (event.port ? std::to_string(raw(*event.port)) : "-") + ' ' + std::string(event_name(event.kind)) +
           ' ' + (event.detail ? field(*event.detail) : "-");
}

std::string gaps_table(Format format, const std::vector<Gap>& gaps) {
    const Columns<Gap> columns{
        {"TABLE", key, member<&Gap::table>},
        {"DEV", key, member<&Gap::device>},
        {"ERROR", unique, [](const Gap& row) -> Cell { return errno_name(row.error); }},
    };
    return render(format, columns, gaps);
}

}  // namespace rdmafs::text
