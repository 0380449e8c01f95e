#include "fs/model/health/worsening.hpp"
#include "tests/unit/cabled_port.hpp"

namespace rdmafs::test {
namespace {

TEST_CASE("An accepted level may wander, and an accepted reporter may recover") {
    CabledPort port;
    const auto findings_with = [&](std::int64_t light) {
        port.cable.module->received.values[1] = light;
        port.row();
        return port.findings();
    };
    port.reporters = {{"fw_fatal", false, 0}};
    findings_with(4000);
    port.reporters = {{"fw_fatal", true, 1}};
    findings_with(500);
    accept(port.reader.past, "optics\nfirmware_fault", {});
    port.reporters = {{"fw_fatal", false, 1}};
    CHECK(findings_with(700) ==
          Strings{"note firmware_fault 1,fw_fatal,recovered", "note optics 4.6dB,rx_low"});
    CHECK(findings_with(460) == Strings{"note optics 6.4dB,rx_low"});
    CHECK(findings_with(420) == Strings{"warning optics 6.8dB,rx_low"});
}

TEST_CASE("An accepted fault hides no second one of its check, and both can be accepted") {
    CabledPort port;
    Module& module = port.cable.module.value();
    module.sent = module.received;
    const auto findings_with = [&](std::int64_t received, std::int64_t sent) {
        module.received.values[1] = received;
        module.sent.values[1] = sent;
        port.row();
        return port.findings();
    };
    findings_with(500, 4000);
    accept(port.reader.past, "optics", {});
    CHECK(findings_with(500, 1500) == Strings{"note optics 6.0dB,rx_low"});
    CHECK(findings_with(500, 800) == Strings{"warning optics 6.0dB,rx_low,and,4.0dB,tx_low"});
    CHECK(port.reader.past.verdict.findings.at(0).expected == ">=-7.0dBm");
    CHECK(port.reader.past.verdict.findings.at(0).cable_serial == "A1");
    accept(port.reader.past, "optics", {});
    CHECK(findings_with(500, 750) == Strings{"note optics 6.0dB,rx_low,and,4.3dB,tx_low"});
    SECTION("either can get worse") {
        CHECK(findings_with(500, 600) == Strings{"warning optics 6.0dB,rx_low,and,5.2dB,tx_low"});
    }
    SECTION("either can clear and come again") {
        CHECK(findings_with(4000, 800) == Strings{"note optics 4.0dB,tx_low"});
        CHECK(findings_with(500, 800) == Strings{"warning optics 6.0dB,rx_low,and,4.0dB,tx_low"});
    }
}

TEST_CASE("An accepted sensor or reporter hides no other") {
    CabledPort port;
    port.sensors = {{"asic", 106000, 105000}, {"vr", 60000, 90000}};
    port.reporters = {{"fw", true, 1}, {"fw_fatal", false, 0}};
    port.row();
    port.findings();
    accept(port.reader.past, "temperature\nfirmware_fault", {});
    CHECK(port.findings() == Strings{"note firmware_fault 1,fw,error", "note temperature 106C,asic"});
    port.sensors[1].temperature = 95000;
    port.reporters[1] = {"fw_fatal", true, 1};
    port.row();
    CHECK(port.findings() == Strings{"warning firmware_fault 1,fw,error,and,1,fw_fatal,error",
                                     "warning temperature 106C,asic,and,95C,vr"});
    CHECK(port.reader.past.verdict.findings.at(1).expected == "<=105C,and,<=90C");
}

TEST_CASE("An accepted fault of the light outlasts a fall of the link, alone or beside another") {
    CabledPort port;
    Module& module = port.cable.module.value();
    module.received.values[1] = 500;
    if (GENERATE(false, true)) {
        module.supply = {{29000}, {{36300, 29700, 34650, 31350}}};
    }
    const auto status_when = [&](PortState state) {
        port.state = state;
        port.row();
        port.findings();
        return port.reader.past.verdict.status;
    };
    REQUIRE(status_when(PortState::active) == Status::warning);
    accept(port.reader.past, "optics", {});
    CHECK(status_when(PortState::down) == Status::critical);
    CHECK(status_when(PortState::active) == Status::ok);
}

TEST_CASE("An accepted note does not cover the alarm, however close that is") {
    CabledPort port;
    const auto findings_with = [&](std::int64_t light) {
        port.cable.module.value().received.values[1] = light;
        port.row();
        return port.findings();
    };
    REQUIRE(findings_with(1020) == Strings{"note optics 2.9dB,rx_low"});
    accept(port.reader.past, "optics", {});
    CHECK(findings_with(980) == Strings{"warning optics 3.1dB,rx_low"});
    accept(port.reader.past, "optics", {});
    CHECK(findings_with(980) == Strings{"note optics 3.1dB,rx_low"});
    accept(port.reader.past, "optics # once more, with a comment", {});
    CHECK(findings_with(980) == Strings{"note optics 3.1dB,rx_low"});
}

TEST_CASE("Each cable of a bond is named, accepted and kept over a span by itself") {
    CabledPort port;
    port.row();
    const auto finding_with = [&](std::int64_t first, std::int64_t second) {
        auto& cables = port.reader.past.devices.begin()->second.physical.cables.at(PortNumber{1});
        CablePast cable = cables.begin()->second;
        cables.clear();
        for (const auto& [member, light] : {std::pair("p0", first), std::pair("p1", second)}) {
            cable.module.value().received.values[1] = light;
            cable.serial = std::string("of-") + member;
            cables[member] = cable;
        }
        port.findings();
        return port.reader.past.verdict.findings.at(0);
    };
    finding_with(500, 4000);
    accept(port.reader.past, "optics", {});
    const Finding both = finding_with(500, 800);
    CHECK(both.severity == Severity::warning);
    CHECK(both.found == "6.0dB,rx_low,p0,and,4.0dB,rx_low,p1");
    CHECK(both.cable_serial == "of-p0,and,of-p1");
    accept(port.reader.past, "optics", {});
    CHECK(finding_with(4000, 800).severity == Severity::note);
    const Finding second = finding_with(4000, 600);
    CHECK(second.severity == Severity::warning);
    const Finding span = rules::worst_of(both, second);
    CHECK(span.found == "6.0dB,rx_low,p0,and,5.2dB,rx_low,p1");
    CHECK(span.cable_serial == both.cable_serial);
}

}  // namespace
}  // namespace rdmafs::test
