#include <functional>

#include "tests/unit/catch.hpp"
#include "tests/unit/fleet.hpp"

namespace rdmafs::test::fleet {
namespace {

using Printed = std::vector<std::string>;

// Where a fault is planted.
struct Site {
    Fleet& fleet;
    std::size_t node;
    std::size_t rail;

    [[nodiscard]] Machine& machine() const { return fleet.spoil(node); }
    [[nodiscard]] Card& card() const { return machine().cards[rail]; }

    void on_every_card(std::string Card::*setting, const char* value) const {
        for (Card& each : machine().cards) {
            each.*setting = value;
        }
    }

    // Its peers on the rail suffer later, and count more.
    void make_others_retry(double from) const {
        for (std::size_t other = 1; other <= 2; ++other) {
            fleet.spoil(node + other).cards[rail].burst = {"packet_seq_err", from,
                                                           fleet.dice.between(1e5, 1e6)};
        }
    }
};

struct Fault {
    std::string what;  // of the first row
    std::function<void(const Site&)> plant;
};

std::vector<Fault> faults_of_a_moment() {
    return {
        {"adapter",
         [](const Site& at) {
             at.machine().cards.erase(at.machine().cards.begin() + static_cast<std::ptrdiff_t>(at.rail));
         }},
        {"state", [](const Site& at) { at.card().state = "DOWN"; }},
        {"symbol_error",
         [](const Site& at) {
             at.card().errors["symbol_error"] += at.fleet.dice.between_by_factors(2e3, 65e3);
         }},
        {"packet_seq_err",
         [](const Site& at) {
             at.card().errors["packet_seq_err"] += at.fleet.dice.between_by_factors(1e7, 1e9);
         }},
        {"gbps", [](const Site& at) { at.on_every_card(&Card::gigabits, "200"); }},
        {"pkeys", [](const Site& at) { at.card().keys = "0xffff"; }},
        {"sm_lid", [](const Site& at) { at.on_every_card(&Card::manager, "77"); }},
        {"pcie_width", [](const Site& at) { at.card().lanes = "8"; }},
        {"firmware", [](const Site& at) { at.on_every_card(&Card::firmware, "28.39.1002"); }},
        {"board", [](const Site& at) { at.card().board = "MT_0000000223"; }},
    };
}

std::vector<Fault> faults_of_a_span() {
    const auto some_time = [](const Site& at) { return at.fleet.dice.between(30, 1000); };
    const auto end_job = [=](const Site& at) {
        at.machine().job_ends_at = some_time(at);
        at.make_others_retry(at.machine().job_ends_at + 1);
    };
    return {
        {"rx_gbps", [](const Site& at) { at.card().bytes_per_second *= at.fleet.dice.between(0, 0.5); }},
        {"symbol_error",
         [=](const Site& at) {
             const double from = some_time(at);
             at.card().burst = {"symbol_error", from, at.fleet.dice.between_by_factors(20, 5000)};
             at.make_others_retry(from + 1);
         }},
        {"link",
         [=](const Site& at) {
             const double time = some_time(at);
             at.card().falls_at = time;
             at.make_others_retry(time + 1);
         }},
        {"packet_seq_err",
         [=](const Site& at) {
             const double from = some_time(at);
             at.card().burst = {"packet_seq_err", from, at.fleet.dice.between(1e4, 1e5)};
             at.make_others_retry(from + 35);
         }},
        {"job", end_job},
        {"node",
         [=](const Site& at) {
             at.machine().crashes = true;
             end_job(at);
         }},
    };
}

void try_a_hundred_fleets(bool is_over_span, const std::vector<Fault>& faults) {
    int silent = 0;
    std::map<std::string, int> found_first;
    for (unsigned seed = 1; seed <= 100; ++seed) {
        Fleet fleet(seed, seed % 50 == 0 ? 64 : 6 + seed % 7, is_over_span);
        silent += fleet.compare().empty() ? 1 : 0;
        for (const Fault& fault : faults) {
            const Site site{fleet, fleet.dice.below(fleet.size()), fleet.dice.below(rails)};
            const std::string pci = site.card().pci;
            const std::string node = site.machine().name;
            fault.plant(site);
            const Printed rows = fleet.compare();
            const bool is_first =
                !rows.empty() && rows[0].find(' ' + fault.what + ' ') != std::string::npos &&
                (rows[0].starts_with(node + ' ' += pci) || rows[0].starts_with(node + " * ") ||
                 rows[0].starts_with(node + " - - - "));
            found_first[fault.what] += is_first ? 1 : 0;
        }
    }
    CHECK(silent >= 99);
    for (const auto& found : found_first) {
        CAPTURE(found.first);
        CHECK(found.second >= 95);
    }
}

TEST_CASE("noisy fleets print nothing, and a planted fault comes first", "[compare][fleets]") {
    try_a_hundred_fleets(false, faults_of_a_moment());
}

TEST_CASE("over a span too, and the cause comes before the retries that follow it", "[compare][fleets]") {
    try_a_hundred_fleets(true, faults_of_a_span());
}

TEST_CASE("what many nodes share is one row, and a lost card is blamed by its slot", "[compare]") {
    Fleet fleet(1, 12, false);
    for (const std::size_t node : {1U, 2U, 3U, 9U}) {
        Site{fleet, node, 0}.on_every_card(&Card::firmware, "28.39.1002");
    }
    fleet.spoil(5).cards.erase(fleet.spoil(5).cards.begin() + 3);
    fleet.spoil(7).kernel = "6.1.0";
    CHECK(fleet.compare() == Printed{"node6 0000:43:00.0 - - adapter absent present(11)",
                                     "node8 - - - kernel 6.1.0 6.12.0(11)",
                                     "node[2-4,10] * * - firmware 28.39.1002 28.41.1000(7)"});
}

TEST_CASE("nodes of two models are each compared with their own kind", "[compare]") {
    Fleet fleet(1, 12, false);
    for (std::size_t node = 0; node < 5; ++node) {
        Site{fleet, node, 0}.on_every_card(&Card::board, "OLD");
        Site{fleet, node, 0}.on_every_card(&Card::gigabits, node == 2 ? "100" : "200");
    }
    CHECK(fleet.compare() == Printed{"node3 * * * gbps 100 200(4)"});
}

TEST_CASE("links that fell together on several nodes are one row", "[compare]") {
    Fleet fleet(1, 12, true);
    for (std::size_t node = 4; node < 8; ++node) {
        fleet.spoil(node).cards[2].falls_at = 40;
    }
    const Printed rows = fleet.compare();
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].starts_with("node[5-8] 0000:33:00.0 mlx5_2 1 shared_switch fell up(8) 2026-12-30T02:10:4"));
}

// The node and the last field of each row.
Printed firsts_in(Fleet& fleet) {
    Printed words;
    for (const std::string& row : fleet.compare()) {
        words.push_back(row.substr(0, row.find(' ')) + row.substr(row.rfind(' ')));
    }
    return words;
}

Card& card_with_true_clock(Fleet& fleet, std::size_t node) {
    fleet.spoil(node).first_sample = fleet.spoil(node).clock_error = 0;
    return fleet.spoil(node).cards[node];
}

TEST_CASE("an order is claimed only where the samples and the clocks show it", "[compare]") {
    Fleet fleet(1, 6, true);
    const auto with_second_fall = [&](double second) {
        card_with_true_clock(fleet, 4).falls_at = 25;
        card_with_true_clock(fleet, 1).falls_at = second;
        return firsts_in(fleet);
    };
    CHECK(with_second_fall(35) == Printed{"node5 maybe", "node2 maybe"});
    CHECK(with_second_fall(45) == Printed{"node5 yes", "node2 no"});
}

TEST_CASE("errors that are slow to show may have begun before they did", "[compare]") {
    Fleet fleet(1, 6, true);
    const auto with_burst = [&](const Card::Burst& burst) {
        card_with_true_clock(fleet, 4).falls_at = 305;
        card_with_true_clock(fleet, 1).burst = burst;
        return firsts_in(fleet);
    };
    CHECK(with_burst({"symbol_error", 345, 100}) == Printed{"node5 yes", "node2 no"});
    CHECK(with_burst({"symbol_error", 295, 1}) == Printed{"node5 maybe", "node2 maybe"});
    // No sample need have read this counter for ten minutes.
    fleet.spoil(1).cards[1].errors["VL15_dropped"] = 0;
    CHECK(with_burst({"VL15_dropped", 345, 100}) == Printed{"node5 maybe", "node2 maybe"});
}

TEST_CASE("retries are not called the first beside a rail that is idle", "[compare]") {
    Fleet fleet(1, 6, true);
    fleet.spoil(3).cards[1].bytes_per_second = 0;
    fleet.spoil(1).cards[1].burst = {"packet_seq_err", 500, 1e5};
    CHECK(firsts_in(fleet) == Printed{"node4 -", "node2 maybe"});
}

TEST_CASE("no seeded order is claimed the wrong way round", "[compare]") {
    int claims = 0;
    Fleet fleet(1, 6, true);
    for (int trial = 0; trial < 100; ++trial) {
        const double first = fleet.dice.between(30, 500);
        for (const auto& [node, from] : {std::pair(0U, first), {1U, first + fleet.dice.between(0, 100)}}) {
            fleet.spoil(node).first_sample = fleet.dice.between(0, interval);
            fleet.spoil(node).clock_error = fleet.dice.between(-1, 1);
            fleet.spoil(node).cards[node].burst = {"symbol_error", from,
                                                   fleet.dice.between_by_factors(1, 100)};
        }
        const Printed rows = firsts_in(fleet);
        CHECK(std::ranges::count(rows, "node2 yes") == 0);
        claims += static_cast<int>(std::ranges::count(rows, "node1 yes"));
    }
    CHECK(claims >= 50);
}

TEST_CASE("names are folded as clush takes them", "[compare]") {
    CHECK(compare::folded({"n09", "n10", "n11", "n13", "login", "r1n2-ib", "r1n3-ib"}) ==
          "login,n[09-11,13],r1n[2-3]-ib");
    CHECK(compare::folded({"n9", "n10", "n01"}) == "n[9,01,10]");
}

}  // namespace
}  // namespace rdmafs::test::fleet
