#include <fmt/format.h>

#include <cmath>

#include "formatters/exposition.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {
namespace {

template <auto Name>
Cell of_module(const CableRow& row) {
    const std::optional<Module>& module = row.cable->module;
    return module && !((*module).*Name).empty() ? Cell((*module).*Name) : Cell();
}

// Adding zero turns -0 into 0.
Cell in_steps(double value, double steps_in_one) {
    return std::round(value * steps_in_one) / steps_in_one + 0.0;
}

// No light at all is shown as the least that a module can measure.
template <auto Power>
Cell in_dbm(const CableRow& row) {
    return row.*Power ? in_steps(10 * std::log10(std::max(*(row.*Power), Module::milliwatts_per_unit)), 100)
                      : Cell();
}

void add_real(Exposition& out, const Metric& metric, const Labels& labels, std::optional<double> value,
              double unit = 1) {
    if (value) {
        out.add_text(metric, labels, fmt::format("{:.6g}", *value * unit));
    }
}

void add_cable(Exposition& out, const CableRow& row) {
    const Cable& cable = *row.cable;
    const Labels labels = Labels(*row.device).on(row.port).with("netdev", cable.interface);
    Labels info = labels.with("fec", cable.fec).with("down_reason", cable.down_reason);
    if (const auto& module = cable.module) {
        info =
            info.with("vendor", module->vendor).with("module", module->part).with("serial", module->serial);
    }
    out.add({"rdma_cable_info", "The cable's module, FEC mode and reason for being down, in labels."}, info,
            1);
    add_real(out, {"rdma_cable_temperature_celsius", "The module's temperature."}, labels, row.celsius);
    add_real(out, {"rdma_cable_receive_power_watts", "The light that the weakest lane receives."}, labels,
             row.received_milliwatts, 1e-3);
    add_real(out, {"rdma_cable_transmit_power_watts", "The light that the weakest lane sends."}, labels,
             row.sent_milliwatts, 1e-3);
    for (const Counter& counter : cable.counters) {
        out.add({"rdma_cable_stat_total", "Each counter of the physical layer."},
                labels.with("counter", counter.name), counter.value);
    }
}

void add_card(Exposition& out, const CardRow& card) {
    const Labels labels(*card.device);
    for (const Sensor& sensor : card.sensors) {
        add_real(out, {"rdma_card_temperature_celsius", "Each temperature that the card measures."},
                 labels.with("sensor", sensor.label), static_cast<double>(sensor.temperature), 1e-3);
    }
    for (const Reporter& reporter : card.reporters) {
        const Labels own = labels.with("reporter", reporter.name);
        out.add({"rdma_card_reporter_failed", "1 if the devlink reporter is in error."}, own,
                reporter.is_in_error);
        out.add({"rdma_card_reporter_errors_total", "Errors that the devlink reporter has counted."}, own,
                reporter.errors);
    }
    for (const Counter& counter : card.pcie_errors) {
        out.add({"rdma_card_pcie_errors_total", "AER's counts, for each function on the way to the root."},
                labels.with("counter", counter.name), counter.value);
    }
}

}  // namespace

std::string cables_table(Format format, const std::vector<CableRow>& cables) {
    using enum ColumnRole;
    const Columns<CableRow> columns{
        {"DEV", key, device_name},
        {"PORT", key, member<&CableRow::port>},
        {"DOWN_REASON", setting, [](const CableRow& row) -> Cell { return row.cable->down_reason; }},
        {"FEC", setting, [](const CableRow& row) -> Cell { return row.cable->fec; }},
        {"RAW_BER", unique, member<&CableRow::raw_bit_error_rate>},
        {"UNCORRECTED", counter,
         [](const CableRow& row) -> Cell { return value_of(row.cable->counters, fec_uncorrected_blocks); }},
        {"MODULE", setting, of_module<&Module::part>},
        {"SERIAL", unique, of_module<&Module::serial>},
        {"TEMP_C", unique,
         [](const CableRow& row) { return row.celsius ? in_steps(*row.celsius, 10) : Cell(); }},
        {"RX_DBM", unique, in_dbm<&CableRow::received_milliwatts>},
        {"TX_DBM", unique, in_dbm<&CableRow::sent_milliwatts>},
        {"VENDOR", setting, of_module<&Module::vendor>},
        {"NETDEV", unique, [](const CableRow& row) -> Cell { return row.cable->interface; }},
    };
    return render(format, columns, cables);
}

std::string cable_metrics(Format /*format*/, const CableMetrics& all) {
    Exposition out;
    for (const CableRow& row : all.cables) {
        add_cable(out, row);
    }
    for (const CardRow& card : all.cards) {
        add_card(out, card);
    }
    return out.finish();
}

}  // namespace rdmafs::text
