#include "tests/unit/one_port.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

struct JudgedPort : OnePort {
    JudgedPort() {
        set("rate", "400 Gb/sec (4X NDR)");
        set("link_layer", "InfiniBand");
        for (const char* name : {"symbol_error", "link_downed", "local_link_integrity_errors"}) {
            set(std::string("counters/") + name, 3);
        }
        port.statistics = {{"local_ack_timeout_err", 70},
                           {"req_transport_retries_exceeded", 1},
                           {"req_cqe_flush_error", 1},
                           {"req_remote_access_errors", 1}};
        for (const sim::Statistic& statistic : port.statistics) {
            set("hw_counters/" + statistic.name, 0);  // by whose names the driver is told
        }
        REQUIRE(health().empty());
    }

    // SEVERITY CHECK FOUND EXPECTED
    Strings health(Duration after = 2s) {
        Strings rows;
        for (const std::string& row : table("health", after)) {
            const auto fields = text::split(row, ' ');
            rows.push_back(std::string(fields.at(0)) + ' ' + std::string(fields.at(3)) + ' ' +
                           std::string(fields.at(4)) + ' ' + std::string(fields.at(5)));
        }
        return rows;
    }

    std::string rise_of(std::string_view counter, Duration after = 2s) {
        for (const std::string& row : table("errors", after)) {
            if (const auto fields = text::split(row, ' '); fields.at(2) == counter) {
                return std::string(fields.at(6));
            }
        }
        return "no row";
    }
};

TEST_CASE_METHOD(JudgedPort, "a burst is a finding for the window, whoever reads", "[health]") {
    set("counters/symbol_error", 503);
    const Strings burst{"warning symbol_error +500/60s <=24/60s"};
    CHECK(health() == burst);
    CHECK(rise_of("symbol_error") == "500");
    CHECK(health(9min) == burst);
    CHECK(rig.read("status") == "warning\n");
    CHECK(health(1min).empty());
    CHECK(rise_of("symbol_error") == "0");
    CHECK(rig.read("status") == "ok\n");
}

TEST_CASE_METHOD(JudgedPort, "a rise is judged by the time that it took", "[health]") {
    set("counters/symbol_error", 4);
    CHECK(health(300ms).empty());
    set("counters/symbol_error", 2804);
    CHECK(health(24h).empty());
    set("counters/symbol_error", 5804);
    CHECK(health(24h) == Strings{"warning symbol_error +3000/86400s <=2880/86400s"});
}

TEST_CASE_METHOD(JudgedPort, "symbol errors without a burst have a limit for the hour", "[health]") {
    const std::uint64_t each_minute = GENERATE(2U, 3U);
    for (std::uint64_t minute = 1; minute < 180; ++minute) {
        set("counters/symbol_error", 3 + minute * each_minute);
        CHECK(health(1min).size() == (each_minute == 3 && minute > 40 ? 1 : 0));
    }
    CHECK(health(11min).empty());
}

TEST_CASE_METHOD(JudgedPort, "a counter that fills is a warning until it is reset", "[health]") {
    set("counters/port_xmit_discards", 0);
    CHECK(health().empty());
    set("counters/port_xmit_discards", 65535);
    CHECK(health(24h).at(0) == "warning port_xmit_discards +65535/86400s <=65534/86400s");
    CHECK(health(24h).at(0) == "warning port_xmit_discards +65535/86400s,full counting");
    set("counters/port_xmit_discards", 0);
    CHECK(health().empty());
}

TEST_CASE_METHOD(JudgedPort, "frequent samples neither hide a steady rise nor lose any of it", "[health]") {
    for (std::uint64_t second = 1; second <= 1200; ++second) {
        set("counters/symbol_error", 3 + second);
        table("errors", 1s);
    }
    CHECK(health(1s).size() == 1);
    const int rise = std::stoi(rise_of("symbol_error", 1s));
    CHECK(rise >= 598);
    CHECK(rise <= 720);
}

TEST_CASE_METHOD(JudgedPort, "RISE counts a wrap, and not a reset", "[health]") {
    port.statistics[0].base = 4294967290;
    CHECK(rise_of("local_ack_timeout_err", 1000000h) == "4294967220");
    port.statistics[0].base = 4;
    CHECK(rise_of("local_ack_timeout_err", 1h) == "10");
    set("counters/symbol_error", 1);
    CHECK(rise_of("symbol_error") == "0");
    CHECK(health().empty());
}

TEST_CASE_METHOD(JudgedPort, "a job that is killed or has a bug changes nothing, but a bad path does",
                 "[health]") {
    const auto kill_job = [&] {
        port.statistics[0].base += 7000;
        for (std::size_t counter = 1; counter < port.statistics.size(); ++counter) {
            port.statistics[counter].base += 1000;
        }
    };
    kill_job();
    CHECK(health() == Strings{"note req_transport_retries_exceeded +1000/60s <=0/60s"});
    CHECK(rig.read("status") == "ok\n");
    kill_job();
    health(3min);
    kill_job();
    CHECK(health(3min) == Strings{"note req_transport_retries_exceeded +3000/362s <=0/362s"});
    set("counters/symbol_error", 4);
    CHECK(health() == Strings{"warning req_transport_retries_exceeded +3000/362s <=0/362s"});
    CHECK(health(11min).empty());
    port.statistics[0].base += 100;
    CHECK(health() == Strings{"note local_ack_timeout_err +100/60s <=60/60s"});
}

TEST_CASE_METHOD(JudgedPort, "timeouts are loss only if they outlast a killed job's peers", "[health]") {
    const auto time_out_for = [&](Duration span) {
        for (Duration passed{}; passed < span; passed += 10s) {
            port.statistics[0].base += 5000;
            health(10s);
        }
        return rig.read("status");
    };
    for (int job = 0; job < 8; ++job) {
        CHECK(time_out_for(40s) == "ok\n");
        health(2min);
    }
    CHECK(time_out_for(5min) == "warning\n");
}

TEST_CASE_METHOD(JudgedPort, "a port has half a minute to come up", "[health]") {
    port.attributes.state = PortState::init;
    CHECK(health().empty());
    CHECK(health(29s).empty());
    CHECK(health() == Strings{"critical no_subnet_manager INIT,LINK_UP ACTIVE"});
    port.attributes.state = PortState::active;
    CHECK(health().empty());
}

TEST_CASE_METHOD(JudgedPort, "one fall counts once, and two in a day are flaps", "[health]") {
    port.attributes = {.state = PortState::down, .physical_state = PhysicalState::polling};
    set("counters/link_downed", 4);
    set("rate", "800 Gb/sec (4X XDR)");  // made up
    CHECK(health() == Strings{"critical link_down DOWN,POLLING ACTIVE"});
    port.attributes.state = PortState::active;
    set("rate", "400 Gb/sec (4X NDR)");
    CHECK(health().empty());
    set("counters/link_downed", 5);
    set("counters/symbol_error", 5);
    CHECK(health(23h) == Strings{"warning link_flaps 2/24h <=1/24h"});
    CHECK(contains(rig.read("events"), "symbol_error:+2"));
    CHECK(health(2h).empty());
    health(25h);
    set("counters/link_downed", 8);
    CHECK(health(7 * 24h).empty());
}

TEST_CASE_METHOD(JudgedPort, "a higher rate that was read only once is not the port's best", "[health]") {
    health();
    set("rate", "800 Gb/sec (4X XDR)");
    health();
    const bool is_read_again = GENERATE(false, true);
    if (is_read_again) {
        health();
    }
    set("rate", "400 Gb/sec (4X NDR)");
    CHECK(health() == (is_read_again ? Strings{"warning link_rate 400Gb/s,4X 800Gb/s"} : Strings{}));
}

TEST_CASE_METHOD(JudgedPort, "a finding stays while its device cannot be read", "[health]") {
    set("rate", "100 Gb/sec (1X NDR)");
    CHECK(health() == Strings{"warning link_rate 100Gb/s,1X 400Gb/s"});
    set("counters/local_link_integrity_errors", 4);
    health();
    fail("counters/local_link_integrity_errors", EIO);
    const Strings rows = health(1h);
    CHECK(rows.size() == 3);
    CHECK(rows.at(0) == "critical unreadable EIO readable");
}

TEST_CASE("the event log is rotated whole lines at a time", "[health]") {
    EventLog log;
    const std::string line = std::string(999, 'x') + '\n';
    for (int lines = 0; lines < 2500; ++lines) {
        log.append(line);
    }
    CHECK(log.newest() == EventLog::Generation{2});
    CHECK(log.text(EventLog::Generation{1}).size() == 1048000);
    CHECK(log.text(EventLog::Generation{2}).size() == 404000);
    CHECK(errno_of([&] { static_cast<void>(log.text(EventLog::Generation{0})); }) == ESTALE);
}

}  // namespace
}  // namespace rdmafs::test
