#include "fs/model/health/acceptances.hpp"

#include "formatters/reports.hpp"
#include "fs/model/health/worsening.hpp"
#include "fs/sample/encoding.hpp"
#include "tests/unit/samples.hpp"

namespace rdmafs::test {
namespace {

// Whether the finding is still a note once its FOUND has changed.
bool stays_accepted(Finding finding, const std::string& later) {
    Past past{.verdict = {.findings = {finding}}};
    accept(past, finding.check, {});
    finding.found = later;
    return rules::accepts(past.acceptances.at(0), finding, {});
}

TEST_CASE("an accepted bond is worse by each member that it had not lost", "[acceptances]") {
    const auto bond = [](const char* lost) {
        return Finding{
            .device = "hca", .port = PortNumber{1}, .check = "bond_member", .found = lost, .expected = "up"};
    };
    CHECK_FALSE(stays_accepted(bond("p1:down"), "p1:down,p2:down"));
    CHECK_FALSE(stays_accepted(bond("p1:down"), "p2:down"));
    CHECK_FALSE(stays_accepted(bond("1p:down"), "2p:down"));
    CHECK(stays_accepted(bond("p1:down,p2:down"), "p2:down"));
}

TEST_CASE("a member that is down shows beside one that has left its bond", "[acceptances]") {
    Reader reader;
    Duration now{};
    const auto finding_with = [&](const std::vector<Carrier>& members) {
        DeviceSample device = adapter(1);
        LinkState link = *device.ports[0].link;
        link.interface = PortInterface{.is_bonded = true, .carriers = members};
        now += std::chrono::minutes(1);
        device.ports[0].link = got(link, TimePoint(now));
        return reader.rows("health", {.devices = {device}}, now);
    };
    const Carrier up{.name = "p1", .is_up = true};
    REQUIRE(finding_with({up, {.name = "p2", .is_up = true}, {.name = "p3", .is_up = true}}).empty());
    finding_with({up, {.name = "p2", .is_up = true}});
    accept(reader.past, "bond_member", {});
    CHECK(finding_with({up, {.name = "p2", .is_up = true}})
              .at(0)
              .starts_with("note hca1 1 bond_member 2_members "));
    CHECK(finding_with({up, {.name = "p2", .is_up = false}})
              .at(0)
              .starts_with("warning hca1 1 bond_member 2_members,p2:down "));
}

TEST_CASE("an accepted module is worse the farther it is beyond its limit, on either side", "[acceptances]") {
    const Finding cold{.device = "hca", .check = "temperature", .found = "-8C,module", .expected = ">=0C"};
    CHECK(stays_accepted(cold, "-2C,module"));
    CHECK(stays_accepted(cold, "-9C,module"));
    CHECK_FALSE(stays_accepted(cold, "-30C,module"));
    const Finding hot{.device = "hca", .check = "temperature", .found = "80C,module", .expected = "<=70C"};
    CHECK(stays_accepted(hot, "75C,module"));
    CHECK_FALSE(stays_accepted(hot, "90C,module"));
}

TEST_CASE("an accepted PCIe link does not stand for another of the path", "[acceptances]") {
    const Finding card{.device = "hca", .check = "pcie_link", .found = "126Gb/s,32GT/s,x4,0000:13:00.0"};
    CHECK(stays_accepted(card, "252Gb/s,32GT/s,x8,0000:13:00.0"));
    CHECK_FALSE(stays_accepted(card, "126Gb/s,32GT/s,x4,0000:11:00.0"));
    CHECK(rules::still_accepted(card, "126Gb/s,32GT/s", rules::AbsentCauses::have_cleared) == card.found);
}

TEST_CASE("a count that was typed without a member of the bond stands for any one", "[acceptances]") {
    const auto covers = [](const char* found) {
        Past past;
        accept(past, "link_flaps found=5/24h", {});
        return rules::accepts(past.acceptances.at(0), {.check = "link_flaps", .found = found}, {});
    };
    CHECK(covers("4/24h,p0"));
    CHECK_FALSE(covers("6/24h,p0"));
    CHECK_FALSE(covers("4/24h,p0,and,2/24h,p1"));
}

TEST_CASE("an accepted note counts when it becomes a fault at the same value", "[acceptances]") {
    Finding lock{.device = "hca", .check = "unreadable", .found = "RTNL"};
    Past past{.verdict = {.findings = {lock}}};
    bool stays = true;
    SECTION("as a note") {
        stays = false;
    }
    SECTION("unless it was a fault that had an excuse") {
        past.verdict.findings[0].is_excused = true;
    }
    SECTION("unless a boot had yet to settle") {
        past.settling.emplace();
    }
    accept(past, "unreadable", {});
    past = decode_past(encode(past));
    CHECK(rules::accepts(past.acceptances.at(0), lock, {}));
    lock.severity = Severity::critical;
    CHECK(rules::accepts(past.acceptances.at(0), lock, {}) == stays);
}

TEST_CASE("a span has each cause at its worst", "[acceptances]") {
    const auto heat = [](const char* found, const char* expected) {
        return Finding{.check = "temperature", .found = found, .expected = expected};
    };
    const Finding peak = heat("125C,asic", "<=105C");
    const Finding worst = rules::worst_of(heat("106C,asic,and,91C,vr", "<=105C,and,<=90C"), peak);
    CHECK(worst.found == "125C,asic,and,91C,vr");
    CHECK(worst.expected == "<=105C,and,<=90C");
    CHECK(rules::worst_of(peak, heat("91C,vr", "<=90C")).found == worst.found);
    CHECK(rules::worst_of(worst, peak).found == worst.found);
    const Finding slow{.check = "link_rate", .found = "100Gb/s,1X"};
    CHECK(rules::worst_of({.check = "link_rate", .found = "200Gb/s,2X"}, slow).found == slow.found);
}

TEST_CASE("the reason leaves out whole causes, and cuts no address", "[acceptances]") {
    const Finding errors{.severity = Severity::warning,
                         .device = "hca",
                         .check = "pcie_errors",
                         .found = "+12,fatal@0000:10:00.0,and,+12,fatal@0000:11:00.0"};
    CHECK(text::reason({Status::warning, {errors}}) ==
          "warning: hca has PCIe errors on its path (+12,fatal@0000:10:00.0,and,...); "
          "reseat what is at that address\n");
}

TEST_CASE("a device whose name reads as a pattern can be accepted", "[acceptances]") {
    const char* name = GENERATE("hca[1]", "a\\b");
    CHECK(stays_accepted({.device = name, .check = "link_down", .found = "DOWN"}, "DOWN"));
}

TEST_CASE("a line that stands twice in the file is not dropped when another is added", "[acceptances]") {
    Past past;
    const auto events_of = [&](const std::string& file) {
        const Sample sample{.need = {for_verdict}, .accept_file = got(file)};
        return list_of(remember(past, sample, {}).events, &Event::kind);
    };
    const std::string twice = "link_down found=DOWN\nlink_down found=DOWN\n";
    events_of(twice);
    CHECK(events_of(twice + "mtu found=1500\n") == std::vector{Event::Kind::accepted});
}

}  // namespace
}  // namespace rdmafs::test
