#include "fs/collect/watcher.hpp"

#include <future>

#include "tests/unit/one_port.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

struct WatchedPort : OnePort {
    Watcher watcher{rig.engine};
    std::size_t seen = 0;

    WatchedPort() {
        set("rate", "100 Gb/sec (4X EDR)");
        set("counters/link_downed", 5);
        REQUIRE(poll().empty());
    }

    // The new rows of `events`, without their times and the findings.
    Strings poll(Duration after = 1s) {
        rig.advance(after);
        watcher.poll_if_due();
        rig.run_until([this] { return !watcher.is_busy(); });
        Strings news;
        for (const Strings rows = rows_of(rig.read("events")); seen < rows.size(); ++seen) {
            if (!contains(rows[seen], " finding ") && !contains(rows[seen], " cleared ")) {
                news.push_back(rows[seen].substr(rows[seen].find(' ') + 1));
            }
        }
        return news;
    }
};

TEST_CASE_METHOD(WatchedPort, "changes of state and rate are events", "[watcher]") {
    set("rate", "2.5 Gb/sec (1X SDR)");
    CHECK(poll(999ms).empty());
    CHECK(poll(1ms) == Strings{"hca 1 rate 100->2.5"});
    CHECK(poll().empty());
    port.attributes.state = PortState::down;
    fail("rate", EINVAL);
    CHECK(poll() == Strings{"hca 1 state ACTIVE->DOWN"});
}

TEST_CASE_METHOD(WatchedPort, "a flap between two polls is seen from link_downed", "[watcher]") {
    set("counters/link_downed", 6);
    CHECK(poll() == Strings{"hca 1 flap link_downed:5->6"});
    set("counters/link_downed", 0);
    CHECK(poll().empty());
    set("counters/link_downed", 2);
    CHECK(poll() == Strings{"hca 1 flap link_downed:0->2"});
}

TEST_CASE_METHOD(WatchedPort, "a fall that was seen is not also a flap", "[watcher]") {
    port.attributes.state = PortState::down;
    SECTION("the counter rises at once") {
        set("counters/link_downed", 6);
    }
    SECTION("the counter rises a poll later") {}
    CHECK(poll() == Strings{"hca 1 state ACTIVE->DOWN"});
    set("counters/link_downed", 6);
    port.attributes.state = PortState::active;
    CHECK(poll() == Strings{"hca 1 state DOWN->ACTIVE"});

    port.attributes.state = PortState::down;
    set("counters/link_downed", 8);
    CHECK(poll() == Strings{"hca 1 state ACTIVE->DOWN", "hca 1 flap link_downed:6->8"});
}

TEST_CASE_METHOD(WatchedPort, "a failed poll is no event, and hides none", "[watcher]") {
    fail("rate", EIO);
    fail("counters/link_downed", EIO);
    CHECK(poll().empty());
    set("rate", "100 Gb/sec (4X EDR)");
    set("counters/link_downed", 7);
    CHECK(poll() == Strings{"hca 1 flap link_downed:5->7"});
}

TEST_CASE_METHOD(WatchedPort, "notices are events, unless the device is excluded", "[watcher]") {
    using Kind = DeviceNotice::Kind;
    for (const DeviceNotice& notice :
         {DeviceNotice{Kind::added, "a"}, DeviceNotice{Kind::added, "hidden0"},
          DeviceNotice{Kind::renamed, "hidden1", "a"}, DeviceNotice{Kind::renamed, "hidden2", "hidden1"},
          DeviceNotice{Kind::removed, "b"}, DeviceNotice{Kind::lost}}) {
        watcher.notice(notice);
    }
    CHECK(poll() == Strings{"a - added -", "hidden1 - renamed a->hidden1", "b - removed -", "- - lost -"});
}

TEST_CASE("interfaces are named while the first look waits for a count of link losses", "[watcher]") {
    std::atomic<bool> is_asked = false;
    std::promise<void> answer;
    Host host = demo_host();
    host.link_downs = [&is_asked, given = answer.get_future().share()](const std::string&) {
        is_asked = true;
        given.wait();
        return std::nullopt;
    };
    Rig rig(host);
    Watcher watcher(rig.engine);
    watcher.look([] {});
    // No worker reports that it has begun to wait.
    for (; !is_asked && watcher.is_busy(); std::this_thread::yield()) {
        rig.engine.attend(true);
    }
    REQUIRE(is_asked);
    rig.advance(1s);
    CHECK(contains(rig.read("cm"), " ib0 "));
    answer.set_value();
    rig.run_until([&] { return !watcher.is_busy(); });
}

TEST_CASE("without watch= nothing is polled", "[watcher]") {
    Rig rig;
    Watcher watcher(rig.engine);
    rig.advance(1h);
    watcher.poll_if_due();
    rig.run_until_idle();
    CHECK_FALSE(watcher.next_poll().has_value());
    CHECK(rig.environment.netlink_requests + rig.environment.sysfs_reads == 0);
}

}  // namespace
}  // namespace rdmafs::test
