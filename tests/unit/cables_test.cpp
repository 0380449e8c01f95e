#include "fs/host/pci_config.hpp"
#include "fs/model/health/worsening.hpp"
#include "fs/sample/encoding.hpp"
#include "tests/unit/samples.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

struct ModuleMemory {
    std::map<unsigned, std::string> pages;  // of 256 bytes; the lower half of any but the first is unused
    std::vector<EepromRange> reads;

    ModuleMemory(Random& random, char identifier) {
        for (const unsigned page : {0U, 1U, 2U, 3U, 0x11U}) {
            pages[page] = random.bytes(256);
        }
        pages[0][0] = identifier;
    }

    void put(unsigned page, std::size_t at, const std::vector<std::int64_t>& words) {
        for (const std::int64_t word : words) {
            pages[page][at++] = static_cast<char>(word >> 8);
            pages[page][at++] = static_cast<char>(word);
        }
    }

    std::optional<Module> decode() {
        return read_module([&](const EepromRange& range) {
            reads.push_back(range);
            return pages[range.page].substr(std::min<std::size_t>(range.offset, pages[range.page].size()),
                                            range.length);
        });
    }

    [[nodiscard]] bool was_read(unsigned page, unsigned first, unsigned last) const {
        return std::ranges::any_of(reads, [&](const EepromRange& range) {
            return range.page == page && range.offset <= last && range.offset + range.length > first;
        });
    }
};

TEST_CASE("Whatever a module holds, its flags are not read, and it costs mlx5 at most 16 commands") {
    Random random(25);
    for (int round = 0; round < 2000; ++round) {
        const bool is_cmis = random.below(2) == 0;
        ModuleMemory memory(random, is_cmis ? '\x18' : '\x11');
        memory.pages[1 + random.below(3)].resize(random.below(2) == 0 ? 256 : random.below(256));
        const auto module = memory.decode();
        REQUIRE(module);
        REQUIRE_FALSE(memory.was_read(0, is_cmis ? 8 : 3, is_cmis ? 11 : 21));
        REQUIRE_FALSE(memory.was_read(0x11, 134, 153));
        std::uint32_t commands = 0;
        for (const EepromRange& range : memory.reads) {
            commands += 2 * ((range.length + 47) / 48);
        }
        REQUIRE(commands <= 16);
    }
}

TEST_CASE("A module's values and limits are read as they were written") {
    Random random(26);
    for (int round = 0; round < 500; ++round) {
        const bool is_cmis = random.below(2) == 0;
        ModuleMemory memory(random, is_cmis ? '\x19' : '\x0d');
        std::vector<std::int64_t> light(is_cmis ? 8 : 4);
        std::ranges::generate(light, [&] { return random.below(65535); });
        const std::vector<std::int64_t> heat{4 * std::int64_t{random.below(16384)} - 32767};
        memory.pages[0][2] = memory.pages[0][147] = memory.pages[0][212] = 0;
        memory.pages[0].replace(is_cmis ? 166 : 196, 16, "S 1             ");
        memory.put(1, 159, {0x0306});
        memory.put(0, is_cmis ? 14 : 22, heat);
        memory.put(is_cmis ? 0x11 : 0, is_cmis ? 186 : 34, light);
        memory.put(is_cmis ? 2 : 3, 128, {20480, -2560, 17920, 0});
        memory.put(is_cmis ? 2 : 3, is_cmis ? 192 : 176, {0, 0, 0, 0});
        const Module module = memory.decode().value();
        REQUIRE(module.serial == "S 1");
        REQUIRE(module.temperature.values == heat);
        REQUIRE(module.temperature.limits.value().low_alarm == -2560);
        REQUIRE(module.received.values == light);
        REQUIRE_FALSE(module.received.limits);
        memory.put(0, is_cmis ? 14 : 22, {-1});
        memory.put(is_cmis ? 0x11 : 0, is_cmis ? 186 : 34, {-1});
        REQUIRE(memory.decode().value().temperature.values.empty());
        REQUIRE(memory.decode().value().received.values.at(0) == 0);
        memory.pages[0][is_cmis ? 212 : 147] = is_cmis ? '\x0a' : '\xa0';
        REQUIRE(memory.decode().value().received.values.empty());
    }
}

TEST_CASE("ACS is found anywhere in a list of capabilities, and a list that loops tells nothing") {
    Random random(27);
    const PciPlace place{"", {"root", "up", "down", "card"}};
    for (int round = 0; round < 500; ++round) {
        std::map<std::uint32_t, std::uint32_t> space;
        const auto read = [&](const std::string& address, std::uint32_t at) {
            REQUIRE(address == "down");
            return space.at(at);
        };
        std::uint32_t at = 0x100;
        for (std::uint32_t others = random.below(12); others > 0; --others) {
            const std::uint32_t next = at + 8 + 4 * random.below(64);
            space[std::exchange(at, next)] = next << 20U | (1 + random.below(12));
        }
        const std::uint32_t control = random.below(128);
        space[at] = 0x1000d;
        space[at + 4] = control << 16U | 0x7fU;
        REQUIRE(pci::redirecting_ports(read, place) == Strings((control & 12U) != 0 ? 1 : 0, "down"));
        space[at] = 0x10001;
        REQUIRE(pci::redirecting_ports(read, place) == Strings());
        space[at] = 0x10010001;
        REQUIRE_FALSE(pci::redirecting_ports(read, place));
        REQUIRE_FALSE(pci::redirecting_ports(read, {"", {"root", "card"}}));
    }
}

// One 400 Gb/s port, whose cable the test changes between samples.
struct CabledPort {
    Reader reader;
    Duration now = 1h;
    PortState state = PortState::active;
    std::string driver = "mlx5_core";
    std::vector<Sensor> sensors;
    std::vector<Reporter> reporters;
    Cable cable{.fec = "RS",
                .module = Module{.part = "DR4",
                                 .serial = "A1",
                                 .received = {{5000, 4000, 5000, 5000}, {{30000, 1000, 20000, 2000}}}}};

    [[nodiscard]] Sample sample() const {
        Sample made{.devices = {adapter(0)}};
        LinkState link = *made.devices[0].ports[0].link;
        link.attributes.state = state;
        made.devices[0].ports[0].link = got(link, TimePoint(now));
        Identity identity = *made.devices[0].identity;
        identity.bound_driver = driver;
        made.devices[0].identity = got(identity);
        return made;
    }

    std::string row(Duration after = 9min) {
        now += after;
        Sample read = sample();
        read.devices[0].ports[0].cables[""] = got(cable, TimePoint(now));
        read.devices[0].sensors = got(sensors, TimePoint(now));
        read.devices[0].reporters = got(reporters, TimePoint(now));
        return reader.rows("cables", decode_sample(encode(read)), now).at(0);
    }

    // From a sample that has no cable.
    Strings findings(Duration after = 1s) {
        now += after;
        reader.past = decode_past(encode(reader.past));
        reader.rows("health", sample(), now);
        Strings all;
        for (const Finding& each : reader.past.verdict.findings) {
            all.push_back(std::string(name_of(each.severity)) + ' ' + each.check + ' ' + each.found);
        }
        return all;
    }
};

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
