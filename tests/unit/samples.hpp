#pragma once

#include "fs/history/remember.hpp"
#include "fs/model/reports.hpp"
#include "tests/unit/support.hpp"

// Samples written by hand.
namespace rdmafs::test {

using Values = std::vector<std::pair<std::string, std::optional<std::uint64_t>>>;

inline Got<Counts> pma(const Values& values, Duration at = {}) {
    Counts counts{"mlx5"};
    for (const auto& [name, value] : values) {
        counts.all.push_back({&drivers::counter(drivers::named("mlx5"), CounterSource::pma, name), value,
                              true, TimePoint(at)});
    }
    return got(counts, TimePoint(at));
}

template <class T>
Got<T> failed(int code) {
    return {nullptr, std::make_shared<const Error>(code, "no")};
}

// With one active InfiniBand port.
inline DeviceSample adapter(std::uint32_t index) {
    const std::string number = std::to_string(index);
    return {.device = {.index = DeviceIndex{index}, .name = "hca" + number, .firmware = "28.1"},
            .identity = got(Identity{.driver = "mlx5",
                                     .board = "B",
                                     .pci_address = "0000:0" + number + ":00.0",
                                     .layers = {{PortNumber{1}, "InfiniBand"}}}),
            .role = Role::pf,
            .ports = {{.number = PortNumber{1},
                       .role = Role::pf,
                       .link = got(LinkState{{.state = PortState::active,
                                              .physical_state = PhysicalState::link_up,
                                              .lid = 7,
                                              .sm_lid = 1},
                                             400,
                                             "4X",
                                             "NDR",
                                             Guid{0xab}}),
                       .counters = pma({{"symbol_error", 0}})}},
            .counters = got(Counts())};
}

// Remembers each sample, as a mount does, and gives a report's rows.
struct Reader {
    Past past;
    Settings settings;

    Strings rows(const std::string& path, Sample sample, Duration at = {}) {
        const model::Report& report = model::report_at(path);
        sample.need = {report.parts};
        sample.began = sample.time.since_boot = TimePoint(at);
        remember(past, sample, settings);
        return rows_of(report.text(sample, past, text::Format::aligned));
    }
};

}  // namespace rdmafs::test
