#include "tests/unit/cabled_port.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("Light is judged by the module's own limits, and only in lanes that are in use") {
    CabledPort port;
    std::vector<std::int64_t>& lanes = port.cable.module->received.values;
    lanes[2] = 0;
    lanes[3] = 250;
    CHECK(port.row() == "hca0 1 - RS - - DR4 A1 - -3.98 - - -");
    CHECK(port.findings().empty());
    lanes[1] = 1500;
    port.row();
    CHECK(port.findings() == Strings{"note optics 1.2dB,rx_low"});
    lanes[1] = 500;
    port.row();
    CHECK(port.findings() == Strings{"warning optics 6.0dB,rx_low"});
    CHECK(port.reader.past.verdict.findings.at(0).cable_serial == "A1");
    CHECK(port.findings(30min).empty());
    port.state = PortState::down;
    CHECK(port.row() == "hca0 1 - RS - - DR4 A1 - -40 - - -");
    CHECK(port.findings() == Strings{"critical link_down DOWN,LINK_UP"});
    CHECK(port.reader.past.verdict.findings.at(0).cable_serial == "A1");
}

TEST_CASE("A module is an event if it replaces another or fills an empty cage") {
    CabledPort port;
    const auto events_with = [&](const Cable& cable) {
        Sample sample = port.sample();
        sample.need = {for_cables};
        sample.began = sample.time.since_boot = TimePoint(port.now += 9min);
        sample.devices[0].ports[0].cables[""] = got(cable, sample.began);
        Strings details;
        for (const Event& event : remember(port.reader.past, sample, {}).events) {
            details.push_back(event.detail.value_or(""));
        }
        return details;
    };
    CHECK(events_with({.down_reason = no_cable}).empty());
    CHECK(events_with(port.cable) == Strings{"none->A1"});
    CHECK(events_with({.down_reason = no_cable}).empty());
    CHECK(events_with(port.cable).empty());
    CHECK(events_with({.module = Module{.serial = "B2"}}) == Strings{"A1->B2"});
}

TEST_CASE_METHOD(Reader, "Regions in a domain without QPs betray unlisted ones, on mlx5 alone") {
    Qp qp;
    Mr mr;
    qp.pd = mr.pd = ObjectId{1};
    Sample sample{.devices = {adapter(0)}};
    sample.devices[0].objects.qps = got(std::vector{qp});
    const auto is_marked = [&] {
        sample.devices[0].objects.mrs = got(std::vector{mr});
        return rows("processes", sample).at(0).ends_with(" likely");
    };
    CHECK_FALSE(is_marked());
    mr.pd = ObjectId{2};
    CHECK(is_marked());
    sample.devices[0].identity = got(Identity{.driver = "efa"});
    CHECK_FALSE(is_marked());
}

TEST_CASE("FEC's counts are judged by their rises, while the link stays up") {
    constexpr std::uint64_t bits_between_samples = 400'000'000'000 * 540;
    CabledPort port;
    port.cable.counters = {{fec_corrected_bits, bits_between_samples}, {fec_uncorrected_blocks, 9000}};
    std::uint64_t& corrected = port.cable.counters[0].value;
    std::uint64_t& uncorrected = port.cable.counters[1].value;
    CHECK(port.row().starts_with("hca0 1 - RS - 9000 "));
    CHECK(port.findings(0s).empty());
    corrected += bits_between_samples / 1'000'000;
    uncorrected += 1;
    CHECK(port.row().starts_with("hca0 1 - RS 1.0e-06 9001 "));
    CHECK(port.findings(0s) == Strings{"note fec_uncorrected +1"});
    corrected += bits_between_samples / 1000;
    uncorrected += 10;
    port.row();
    CHECK(port.findings(0s) == Strings{"warning fec_corrected 501ppm", "warning fec_uncorrected +11"});
    CHECK(port.findings(10min).empty());
    port.state = PortState::down;
    port.findings();
    port.state = PortState::active;
    corrected += bits_between_samples;
    uncorrected += 5000;
    port.row();
    CHECK(port.findings().empty());
}

TEST_CASE("Lost blocks are judged by the time between the readings, and a fall does not excuse them") {
    CabledPort port;
    port.cable.counters = {{fec_uncorrected_blocks, 0}};
    std::uint64_t& uncorrected = port.cable.counters[0].value;
    port.row();
    uncorrected += 96;
    port.row(24h);
    CHECK(port.findings(0s) == Strings{"note fec_uncorrected +96"});
    port.row(11min);
    uncorrected += 96;
    port.row();
    CHECK(port.findings(0s) == Strings{"warning fec_uncorrected +96"});
    port.cable.down_reason = "bad_signal";
    uncorrected += 5000;
    port.row(1s);
    CHECK(port.findings(0s) == Strings{"warning fec_uncorrected +96"});
}

TEST_CASE("Only a reporter of broken firmware gives a warning") {
    const auto findings_with = [](const char* driver, const char* reporter) {
        CabledPort port;
        port.driver = driver;
        port.reporters = {{reporter, true, 1}};
        port.row();
        return port.findings();
    };
    CHECK(findings_with("mlx5_core", "fw") == Strings{"warning firmware_fault 1,fw,error"});
    CHECK(findings_with("qede", "fw_fatal") == Strings{"warning firmware_fault 1,fw_fatal,error"});
    CHECK(findings_with("ice", "port") == Strings{"note firmware_fault 1,port,error"});
    CHECK(findings_with("ice", "fw") == Strings{"note firmware_fault 1,fw,error"});
}

TEST_CASE("A module beyond hwmon's limit is one note, until the card says that it has overheated") {
    CabledPort port;
    port.sensors = {{"sensor64", 71000, 70000}};
    port.cable.counters = {{"module_high_temp", 3}};
    port.row();
    CHECK(port.findings() == Strings{"note temperature 71C,sensor64"});
    port.cable.module->temperature = {{18176}, {{20480, -2560, 17920, 0}}};
    port.row();
    CHECK(port.findings() == Strings{"note temperature 71C,module"});
    ++port.cable.counters[0].value;
    port.row();
    CHECK(port.findings() == Strings{"warning temperature +1,overheat"});
}

}  // namespace
}  // namespace rdmafs::test
