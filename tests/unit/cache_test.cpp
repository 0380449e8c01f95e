#include <condition_variable>
#include <deque>
#include <mutex>

#include "tests/unit/rig.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

// Answers each query with its number, and stalls or fails when told to.
class Driver {
public:
    int query(Probe& probe) {
        std::unique_lock lock(mutex_);
        const int number = ++queries_;
        changed_.notify_all();
        while (stalled_) {
            if (std::exchange(progress_wanted_, false)) {
                probe.made_progress();
                changed_.notify_all();
            }
            changed_.wait(lock);
        }
        if (failure_ != 0) {
            throw Error(failure_, "the firmware is unwell");
        }
        return number;
    }

    void stall(bool stalled = true) {
        const std::lock_guard lock(mutex_);
        stalled_ = stalled;
        changed_.notify_all();
    }

    void fail(int code) {
        const std::lock_guard lock(mutex_);
        failure_ = code;
    }

    void show_progress() {
        std::unique_lock lock(mutex_);
        progress_wanted_ = true;
        changed_.notify_all();
        REQUIRE(changed_.wait_for(lock, 1min, [this] { return !progress_wanted_; }));
    }

    void await_queries(int count) {
        std::unique_lock lock(mutex_);
        REQUIRE(changed_.wait_for(lock, 1min, [&] { return queries_ >= count; }));
    }

    int queries() {
        const std::lock_guard lock(mutex_);
        return queries_;
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    int queries_ = 0;
    int failure_ = 0;
    bool stalled_ = false;
    bool progress_wanted_ = false;
};

// A query's number, or a negative errno; nothing while the reader waits.
using Outcome = std::optional<int>;

// The default TTL is 250 ms, and the timeout 2 s.
struct Cached {
    Device device{DeviceIndex{0}, "sick"};
    Device other_device{DeviceIndex{1}, "healthy"};
    Driver driver;
    Driver other_driver;
    std::deque<Outcome> outcomes;
    std::shared_ptr<Inquiry> last_inquiry;
    Rig rig;
    Question counters{&device, "counters", Lane::counters};

    explicit Cached(const Settings& settings = {}) : rig(demo_host(), settings) {}
    ~Cached() { driver.stall(false); }

    const Outcome& begin(const Question& question, Driver& asked,
                         State::Freshness freshness = State::Freshness::by_ttl) {
        Outcome& outcome = outcomes.emplace_back();
        const auto step = [question, &asked, &outcome](View& view) {
            try {
                outcome = view.ask(question, [&asked](Probe& probe) { return asked.query(probe); });
            } catch (const Error& error) {
                outcome = -error.code();
            }
        };
        last_inquiry = rig.state.run(step, freshness);
        return outcome;
    }

    const Outcome& begin(const Question& question) { return begin(question, driver); }

    const Outcome& begin_stalled(const Question& question) {
        const int before = driver.queries();
        driver.stall();
        const Outcome& outcome = begin(question);
        driver.await_queries(before + 1);
        return outcome;
    }

    int wait(const Outcome& outcome) {
        rig.run_until([&] { return outcome.has_value(); });
        return *outcome;
    }

    int read(const Question& question) { return wait(begin(question)); }
    int read() { return read(counters); }

    [[nodiscard]] Strings log() const { return lines_of(rig.state.journal.log_text()); }
};

TEST_CASE_METHOD(Cached, "an answer is reused for the TTL, counted from its arrival", "[cache]") {
    const Outcome& first = begin_stalled(counters);
    rig.advance(1s);
    driver.stall(false);
    CHECK(wait(first) == 1);
    rig.advance(249ms);
    CHECK(begin(counters) == 1);
    rig.advance(1ms);
    CHECK(read() == 2);
    CHECK(read({&other_device, "counters", Lane::counters}) == 3);
    CHECK(read({&device, "another topic", Lane::counters}) == 4);
}

TEST_CASE_METHOD(Cached, "what rarely changes is kept longer", "[cache]") {
    const Question structure{&device, "files", Lane::names, Keep::structure};
    const Question features{&device, "features", Lane::names, Keep::long_term};
    CHECK(read(structure) == 1);
    CHECK(read(features) == 2);
    rig.advance(999ms);
    CHECK(read(structure) == 1);
    rig.advance(1ms);
    CHECK(read(structure) == 3);
    rig.advance(10min - 2s);
    CHECK(read(features) == 2);
    rig.advance(1s);
    CHECK(read(features) == 4);
}

TEST_CASE("with ttl=0 no reader gets an answer that was asked for before it came", "[cache]") {
    Cached cached({.ttl = 0s});
    const Outcome& early = cached.begin_stalled(cached.counters);
    const Outcome& late = cached.begin(cached.counters);
    const Outcome& later = cached.begin(cached.counters);
    cached.driver.stall(false);
    CHECK(cached.wait(early) == 1);
    CHECK(cached.wait(late) == 2);
    CHECK(cached.wait(later) == 2);
    CHECK(cached.read() == 3);
}

TEST_CASE_METHOD(Cached, "readers share one query, and its failure too", "[cache]") {
    int expected = 1;
    SECTION("an answer") {}
    SECTION("a failure") {
        driver.fail(EIO);
        expected = -EIO;
    }
    begin_stalled(counters);
    while (outcomes.size() < 100) {
        begin(counters);
    }
    driver.stall(false);
    rig.run_until_idle();
    CHECK(std::count(outcomes.begin(), outcomes.end(), expected) == 100);
    CHECK(driver.queries() == 1);
}

TEST_CASE_METHOD(Cached, "a failing query is retried ever more rarely, but within 5 s", "[cache]") {
    CHECK(read() == 1);
    driver.fail(EIO);
    std::vector<Duration> retries;
    for (Duration time = 250ms; time <= 30s; time += 250ms) {
        rig.advance(250ms);
        const int before = driver.queries();
        REQUIRE(read() == -EIO);  // never the old value
        REQUIRE(wait(begin(counters, driver, State::Freshness::fresh)) == -EIO);
        retries.insert(retries.end(), static_cast<std::size_t>(driver.queries() - before), time);
    }
    REQUIRE(retries.size() >= 6);
    CHECK(retries.size() <= 10);
    for (std::size_t n = 2; n < retries.size(); ++n) {
        CHECK(retries[n] - retries[n - 1] >= retries[n - 1] - retries[n - 2]);
        CHECK(retries[n] - retries[n - 1] <= 5s);
    }
    REQUIRE(log().size() == 1);
    CHECK(contains(log()[0], "sick: counters: the firmware is unwell"));

    driver.fail(0);
    rig.advance(5s);
    CHECK(read() > 0);
    CHECK(log().size() == 2);

    driver.fail(EIO);  // a new failure starts from the shortest interval
    rig.advance(1s);
    CHECK(read() == -EIO);
    driver.fail(0);
    rig.advance(250ms);
    CHECK(read() > 0);
}

TEST_CASE_METHOD(Cached, "readers of a stalled query time out, and its late answer is not used", "[cache]") {
    const Outcome& first = begin_stalled(counters);
    CHECK(rig.state.next_wakeup() == rig.environment.now() + 2s);
    rig.advance(1999ms);
    const Outcome& second = begin(counters);
    CHECK_FALSE(first.has_value());
    rig.advance(1ms);
    CHECK(first == -ETIMEDOUT);
    CHECK(second == -ETIMEDOUT);
    CHECK(begin(counters) == -ETIMEDOUT);
    CHECK(driver.queries() == 1);
    REQUIRE(log().size() == 1);
    CHECK(contains(log()[0], "sick: counters: stalled"));

    driver.stall(false);
    rig.run_until([&] { return log().size() == 2; });
    CHECK(read() == 2);
}

TEST_CASE_METHOD(Cached, "progress puts the deadline off", "[cache]") {
    const Outcome& reader = begin_stalled(counters);
    for (int chunk = 0; chunk < 10; ++chunk) {
        rig.advance(1500ms);
        driver.show_progress();
    }
    rig.advance(1999ms);
    CHECK_FALSE(reader.has_value());
    SECTION("until the answer comes") {
        driver.stall(false);
        CHECK(wait(reader) == 1);
    }
    SECTION("until it stops") {
        rig.advance(1ms);
        CHECK(reader == -ETIMEDOUT);
    }
}

TEST_CASE_METHOD(Cached, "a command outdates the answers about its device alone", "[cache]") {
    const Question elsewhere{&other_device, "counters", Lane::counters};
    const Question command{&device, "writing", Lane::control, Keep::command};
    CHECK(read() == 1);
    CHECK(read(elsewhere) == 2);
    CHECK(read(command) == 3);
    CHECK(read(command) == 4);
    CHECK(read() == 5);
    CHECK(read() == 5);
    CHECK(read(elsewhere) == 2);
}

TEST_CASE_METHOD(Cached, "a query that was under way before a command does not serve those after",
                 "[cache]") {
    const Outcome& before = begin_stalled(counters);
    wait(begin({&device, "writing", Lane::control, Keep::command}, other_driver));
    SECTION("who come while it runs") {
        const Outcome& after = begin(counters);
        driver.stall(false);
        CHECK(wait(after) == 2);
    }
    SECTION("who come once it has landed") {
        rig.advance(1500ms);  // a sweep
        driver.stall(false);
        wait(before);
        CHECK(read() == 2);
    }
    CHECK(before == 1);
}

TEST_CASE_METHOD(Cached, "what a reader has been told stays true until it ends", "[cache]") {
    std::vector<int> told;
    driver.stall();
    const auto inquiry = rig.state.run([&](View& view) {
        told.push_back(
            view.ask({&other_device, "quick"}, [&](Probe& probe) { return other_driver.query(probe); }));
        view.ask(counters, [&](Probe& probe) { return driver.query(probe); });
    });
    rig.run_until([&] { return !told.empty(); });
    driver.await_queries(1);
    rig.advance(1500ms);
    driver.stall(false);
    rig.run_until([&] { return !inquiry->resume; });
    CHECK(told == std::vector<int>{1, 1});
}

TEST_CASE_METHOD(Cached, "a stalled lane holds up nothing else, and takes few threads", "[cache]") {
    driver.stall();
    for (int topic = 0; topic < 100; ++topic) {
        begin({&device, std::to_string(topic), Lane::counters});
    }
    driver.await_queries(2);
    CHECK(wait(begin({&other_device, "counters", Lane::counters}, other_driver)) == 1);
    CHECK(wait(begin({&device, "state", Lane::attributes}, other_driver)) == 2);
    CHECK(driver.queries() == 2);
    CHECK(rig.state.workers.threads() <= 4);

    SECTION("its queue drains when the driver recovers") {
        driver.stall(false);
        rig.run_until_idle();
        CHECK(driver.queries() == 100);
    }
    SECTION("its queue times out, and newcomers at once") {
        rig.advance(2s);
        CHECK(std::count(outcomes.begin(), outcomes.end(), -ETIMEDOUT) == 100);
        CHECK(begin(counters) == -ETIMEDOUT);
        driver.stall(false);
        rig.run_until_idle();
        CHECK(driver.queries() == 2);
    }
}

TEST_CASE_METHOD(Cached, "commands run one at a time, and never after they were given up", "[cache]") {
    const Question command{&device, "writing", Lane::control, Keep::command};
    begin_stalled(command);
    const Outcome& queued = begin(command, other_driver);
    SECTION("by a timeout") {
        rig.advance(2s);
        CHECK(queued == -ETIMEDOUT);
    }
    SECTION("by an interrupt") {
        last_inquiry->end();
    }
    driver.stall(false);
    rig.run_until_idle();
    CHECK(other_driver.queries() == 0);
}

TEST_CASE_METHOD(Cached, "counter modes are asked for one at a time, across devices", "[cache]") {
    begin_stalled({&device, "mode", Lane::modes});
    const Outcome& second = begin({&other_device, "mode", Lane::modes}, other_driver);
    CHECK(wait(begin(counters, other_driver)) == 1);
    driver.stall(false);
    CHECK(wait(second) == 2);
}

TEST_CASE_METHOD(Cached, "EINVAL from a device that has gone is ENODEV", "[cache]") {
    const Device gone{DeviceIndex{99}, "gone"};
    driver.fail(EINVAL);
    CHECK(read({&gone, "counters"}) == -ENODEV);
    CHECK(log().empty());
    CHECK(read() == -EINVAL);
}

TEST_CASE_METHOD(Cached, "an idle cache has no reason to wake", "[cache]") {
    CHECK_FALSE(rig.state.next_wakeup().has_value());
    read();
    CHECK(rig.state.next_wakeup().has_value());
    rig.advance(1s);
    CHECK_FALSE(rig.state.next_wakeup().has_value());
}

}  // namespace
}  // namespace rdmafs::test
