#include "tests/unit/cache_rig.hpp"

// The TTL is 250 ms and the timeout 2 s, unless a test says otherwise.
namespace rdmafs::test::fake {
namespace {

using Command = Number<one_wide, Reuse::command>;

TEST_CASE_METHOD(World, "an answer is reused for the TTL, counted from its arrival", "[cache]") {
    plans[sick] = {1s};
    CHECK(read() == 1);
    pass(249ms);
    CHECK(begin_asking().value == 1);
    pass(1ms);
    CHECK(read() == 2);
    CHECK(read(Number<>{healthy}) == 3);
    CHECK(read(Number<>{sick, 1}) == 4);
    CHECK(read(Number<another>{}) == 5);  // the same key, of another type
}

TEST_CASE_METHOD(World, "what rarely changes is kept longer", "[cache]") {
    const Number<two_wide, Reuse::structure> structure;
    const Number<two_wide, Reuse::long_term> long_term;
    CHECK(read(structure) == 1);
    CHECK(read(long_term) == 2);
    pass(999ms);
    CHECK(read(structure) == 1);
    pass(1ms);
    CHECK(read(structure) == 3);
    pass(10min - 2s);
    CHECK(read(long_term) == 2);
    pass(1s);
    CHECK(read(long_term) == 4);
    cache.note_new_subjects();
    CHECK(read(long_term) == 5);
}

TEST_CASE_METHOD(World, "an answer is kept for the long term if it says that it is fixed", "[cache]") {
    const auto run_that_answered = [](Request& request) { return request.ask(FixedWhenEven{}).run; };
    CHECK(wait(begin(run_that_answered)).value == 1);
    pass(250ms);
    CHECK(wait(begin(run_that_answered)).value == 2);
    pass(9min);
    CHECK(wait(begin(run_that_answered)).value == 2);
    cache.note_new_subjects();
    CHECK(wait(begin(run_that_answered)).value == 3);
    pass(250ms);
    CHECK(wait(begin(run_that_answered)).value == 4);
}

TEST_CASE("with no TTL, no request gets an answer that was asked for before it came", "[cache]") {
    World world(0s);
    world.plans[sick] = {1s};
    const auto& early = world.begin_asking();
    const auto& late = world.begin_asking();
    const auto& later = world.begin_asking();
    CHECK(world.wait(early).value == 1);
    CHECK(world.wait(late).value == 2);
    CHECK(world.wait(later).value == 2);
    CHECK(world.read() == 3);
}

TEST_CASE_METHOD(World, "requests share one run, and its failure too", "[cache]") {
    const int code = GENERATE(0, EIO);
    plans[sick] = {1s, code};
    std::vector<const Result*> results;
    while (results.size() < 100) {
        results.push_back(&begin_asking());
    }
    for (const Result* result : results) {
        CHECK(wait(*result).value == (code == 0 ? 1 : -code));
    }
    CHECK(runs.size() == 1);
}

TEST_CASE_METHOD(World, "a sample's queries are bulk, and a single file's are not", "[cache]") {
    using enum cache::Load;
    CHECK(read(Count{{healthy}}) == 1);
    CHECK(read() > 0);
    CHECK(loads == std::vector{bulk, bulk, bulk, single, single});
}

TEST_CASE_METHOD(World, "what is put off keeps pace with the workers, unless they are stuck", "[cache]") {
    constexpr std::size_t subjects = 1000;
    const bool is_stuck = GENERATE(false, true);
    plan_for = [&](Subject) { return Plan{is_stuck ? for_ever : 1ms}; };
    most_threads = 2;
    std::size_t results = 0;
    const auto request = Request::create(cache, *this);
    for (std::size_t each = 0; each < subjects; ++each) {
        cache.put_off(
            [&, each] { request->fetch(Number<>{Subject{each}}, [&](const cache::Result&) { ++results; }); });
    }
    cache.attend();
    CHECK(loads.size() == 2);
    pass(100ms);
    CHECK(runs.size() == (is_stuck ? 2 : 202));
    CHECK(loads.size() == (is_stuck ? subjects : runs.size() + 32));
    pass(is_stuck ? 2s : 400ms);
    CHECK(results == subjects);
}

TEST_CASE_METHOD(World, "what is put off does not wait for single files", "[cache]") {
    plan_for = [](Subject) { return Plan{1ms}; };
    most_threads = 2;
    for (std::size_t each = 0; each < 100; ++each) {
        begin_asking(Number<>{Subject{each}});
    }
    bool has_run = false;
    cache.put_off([&] { has_run = true; });
    cache.attend();
    CHECK(has_run);
    pass(1s);
}

TEST_CASE("neither load waits for all of the other", "[cache]") {
    cache::FairQueue<char> queue;
    for (const char item : std::string_view("ABCDxy")) {
        queue.push(item < 'a' ? cache::Load::bulk : cache::Load::single, item);
    }
    std::string order;
    while (!queue.empty()) {
        order += queue.pop();
    }
    CHECK(order == "AxByCD");
}

TEST_CASE_METHOD(World, "a failing query is retried ever more rarely, but within 5 s", "[cache]") {
    CHECK(read() == 1);
    plans[sick].fails_with = EIO;
    for (int step = 0; step < 80; ++step) {
        pass(250ms);
        REQUIRE(read() == -EIO);  // never the old value
    }
    std::vector<Duration> intervals;
    for (std::size_t run = 2; run < runs.size(); ++run) {
        intervals.push_back(runs[run].began - runs[run - 1].began);
    }
    CHECK(intervals == std::vector<Duration>{250ms, 1s, 4s, 5s, 5s});
    CHECK(log == Strings{"sick: unwell"});

    plans[sick] = {};
    pass(5s);
    CHECK(read() > 0);
    CHECK(log.back() == "sick: readable again");
    plans[sick].fails_with = EIO;  // a new failure starts from the shortest interval
    pass(1s);
    CHECK(read() == -EIO);
    plans[sick] = {};
    pass(250ms);
    CHECK(read() > 0);
}

TEST_CASE_METHOD(World, "a failure that comes late is backed off from, and logged once", "[cache]") {
    plans[sick] = {2500ms, EIO};
    for (int step = 0; step < 240; ++step) {
        begin_asking();
        pass(250ms);
        cache.sweep();
    }
    CHECK(runs.size() <= 10);
    CHECK(log.size() == 2);  // the stall, and what came of it
}

TEST_CASE_METHOD(World, "a command clears the failures that are remembered of its subject", "[cache]") {
    plans[sick].fails_with = EIO;
    CHECK(read() == -EIO);
    plans[sick] = {};
    CHECK(read() == -EIO);
    CHECK(read(Command{}) > 0);
    CHECK(read() > 0);
}

TEST_CASE_METHOD(World, "a failure is never kept for the long term", "[cache]") {
    const Number<two_wide, Reuse::long_term> query;
    plans[sick].fails_with = EIO;
    CHECK(read(query) == -EIO);
    plans[sick] = {};
    pass(250ms);
    CHECK(read(query) > 0);
}

TEST_CASE_METHOD(World, "those who wait for a stalled query time out, and later ones at once", "[cache]") {
    plans[sick] = {for_ever};
    const Result& first = begin_asking();
    pass(1999ms);
    const Result& second = begin_asking();
    CHECK_FALSE(first.value.has_value());
    CHECK_FALSE(cache.has_stalled(sick));
    pass(1ms);
    CHECK(first.value == -ETIMEDOUT);
    CHECK(second.value == -ETIMEDOUT);
    CHECK(begin_asking().value == -ETIMEDOUT);
    CHECK(runs.size() == 1);
    CHECK(cache.has_stalled(sick));
    CHECK_FALSE(cache.has_stalled(healthy));
    CHECK_FALSE(cache.next_wakeup().has_value());

    unstall();
    CHECK(read() == 1);  // the late answer is not wasted
    CHECK_FALSE(cache.has_stalled(sick));
    CHECK(log ==
          Strings{"sick: stalled, no answer within 2 s; readers get ETIMEDOUT", "sick: no longer stalled"});
}

TEST_CASE_METHOD(World, "a query that makes progress is not stalled", "[cache]") {
    plans[sick] = {1min, 0, 1900ms};
    CHECK(read() == 1);
    CHECK(log.empty());
}

TEST_CASE_METHOD(World, "a query that keeps succeeding too late is given the time", "[cache]") {
    plans[sick] = {5s};
    for (const int expected : {-ETIMEDOUT, -ETIMEDOUT, 3, 4}) {
        CHECK(read() == expected);
        pass(15s);
        cache.sweep();
    }
    plans[sick] = {};
    CHECK(read() == 5);
    pass(15s);
    plans[sick] = {for_ever};
    CHECK(wait(begin_asking()).took == 2s);
}

TEST_CASE_METHOD(World, "our own delay is no stall", "[cache]") {
    plans[sick] = {100ms};
    const Result& reader = begin_asking();
    pass(10ms);
    pause(GENERATE(1990ms, 2500ms, 100000ms));
    CHECK(wait(reader).value == 1);
    CHECK(log.empty());
}

TEST_CASE_METHOD(World, "a stall is found even if we are delayed again and again", "[cache]") {
    plans[sick] = {for_ever};
    const Result& reader = begin_asking();
    for (int turn = 0; turn < 10; ++turn) {
        pause(3s);
        pass({});
    }
    CHECK(reader.value == -ETIMEDOUT);
}

TEST_CASE_METHOD(World, "a request has one deadline, and only the guilty subject pays", "[cache]") {
    plans[sick] = GENERATE(Plan{for_ever}, Plan{1900ms, EIO}, Plan{900ms, EIO});
    plans[healthy] = {100ms};
    const Result& result = wait(begin_asking(Count{{sick, healthy}}));
    CHECK(result.value == 1);
    CHECK(result.took == 2s);
    for (const Run& run : runs) {
        CHECK((run.subject == sick || run.began < runs.front().began + 250ms));
    }
}

TEST_CASE_METHOD(World, "a slow subject gets its time beside a stalled one", "[cache]") {
    plans[sick] = {for_ever};
    plans[healthy] = {1900ms};
    CHECK(read(Count{{sick, healthy}}) == 1);
}

TEST_CASE_METHOD(World, "a queue of slow failures costs a request one timeout", "[cache]") {
    plans[sick] = {1500ms, EIO};
    const auto request = Request::create(cache, *this);
    int failures = 0;
    for (int topic = 0; topic < 10; ++topic) {
        request->fetch(Number<>{sick, topic},
                       [&](const cache::Result& result) { failures += result.error ? 1 : 0; });
    }
    pass(1999ms);
    CHECK(failures == 2);
    pass(1ms);
    CHECK(failures == 10);
}

TEST_CASE_METHOD(World, "a derived answer is made once for all, and lasts as its sources do", "[cache]") {
    int gatherings = 0;
    const Count count{{sick, healthy}, &gatherings};
    plans[sick] = {50ms};
    for (int reader = 0; reader < 200; ++reader) {
        begin_asking(count);
    }
    CHECK(read(count) == 2);
    CHECK(begin_asking(count).value == 2);
    CHECK(gatherings == 1);
    SECTION("until the first of them expires") {
        pass(100ms);
    }
    SECTION("until a command") {
        read(Command{healthy});
    }
    CHECK(read(count) == 2);
    CHECK(gatherings == 2);
}

TEST_CASE_METHOD(World, "a command outdates the answers about its subject alone", "[cache]") {
    CHECK(read() == 1);
    CHECK(read(Number<>{healthy}) == 2);
    CHECK(read(Command{}) == 3);
    CHECK(read(Command{}) == 4);
    CHECK(read() == 5);
    CHECK(read() == 5);
    CHECK(read(Number<>{healthy}) == 2);
}

TEST_CASE_METHOD(World, "a query that was under way before a command does not serve those after", "[cache]") {
    plans[sick] = {1s};
    const Result& before = begin_asking();
    plans[sick] = {};
    read(Command{});
    SECTION("who come while it runs") {}
    SECTION("who come once it has landed") {
        cache.sweep();
        wait(before);
    }
    CHECK(read() == 3);
    CHECK(before.value == 1);
}

TEST_CASE_METHOD(World, "what a request has been told stays true until it ends", "[cache]") {
    plans[sick] = {1500ms};
    const Result& result = begin([](Request& request) {
        const int quick = request.ask(Number<>{healthy});
        request.ask(Number<>{});
        return quick;
    });
    pass(1s);
    cache.sweep();
    CHECK(read(Number<>{healthy}) == 3);
    CHECK(wait(result).value == 1);
}

TEST_CASE_METHOD(World, "a stalled lane holds up nothing else, and takes few threads", "[cache]") {
    plans[sick] = {for_ever};
    std::vector<const Result*> results;
    while (results.size() < 100) {
        results.push_back(&begin_asking(Number<>{sick, static_cast<int>(results.size())}));
    }
    plans[sick] = {};
    CHECK(threads() == 2);
    CHECK(begin_asking(Number<>{healthy}).value == 3);
    CHECK(begin_asking(Number<another>{}).value == 4);
    SECTION("its queue drains when it recovers") {
        unstall();
        CHECK(runs.size() == 102);
    }
    SECTION("its queue times out, and newcomers at once") {
        pass(2s);
        CHECK(std::ranges::all_of(results, [](const Result* result) { return result->value == -ETIMEDOUT; }));
        CHECK(begin_asking(Number<>{sick, 100}).value == -ETIMEDOUT);
        unstall();
        CHECK(runs.size() == 4);
    }
}

TEST_CASE_METHOD(World, "commands run one at a time, and never after they were given up", "[cache]") {
    plans[sick] = {for_ever};
    begin_asking(Command{});
    const Result& queued = begin_asking(Command{});
    SECTION("by a timeout") {
        CHECK(wait(queued).value == -ETIMEDOUT);
    }
    SECTION("by an interrupt") {
        last_request->cancel();
    }
    unstall();
    CHECK(runs.size() == 1);
}

TEST_CASE_METHOD(World, "a shared lane runs one query for all subjects", "[cache]") {
    plans[sick] = {1s};
    begin_asking(Number<one_for_all>{sick});
    CHECK(wait(begin_asking(Number<one_for_all>{healthy})).took == 1s);
}

TEST_CASE_METHOD(World, "an idle cache has no reason to wake", "[cache]") {
    CHECK_FALSE(cache.next_wakeup().has_value());
    read(Count{{sick}});
    last_request.reset();
    CHECK_FALSE(cache.next_wakeup().has_value());
    CHECK(cache.sweep() == now + 250ms);
    pass(250ms);
    CHECK_FALSE(cache.sweep().has_value());
}

// Subject 0 stalls, fails and answers late at random. Subject 1 is slow but always makes progress, and the
// others are quick.
class Storm : public World {
public:
    explicit Storm(std::uint64_t seed) : World(seed % 3 == 0 ? 0ms : 250ms), random_(seed) {
        plan_for = [this](Subject subject) -> Plan {
            if (subject != sick) {
                return {1ms * random_.below(subject == healthy ? 3000 : 5), 0, 500ms};
            }
            const std::array<Plan, 5> troubles{{{}, {}, {1ms * random_.below(2500), EIO}, {20s, EIO}, {20s}}};
            return troubles.at(random_.below(troubles.size()));
        };
    }

    void stir() {
        const Subject subject{random_.below(4)};
        const int topic = static_cast<int>(random_.below(3));
        switch (random_.below(8)) {
            case 0: tables.push_back(&begin_asking(Count{{sick, Subject{2}, Subject{3}}})); break;
            case 1: begin_asking(Command{subject}); break;
            case 2: cache.sweep(); break;
            case 3:
                begin_asking(Number<>{subject, topic});
                last_request->cancel();
                break;
            default: values.push_back({subject, topic, now, &begin_asking(Number<>{subject, topic})});
        }
        pass(1ms * random_.below(400));
    }

    struct Value {
        Subject subject;
        int topic;
        TimePoint asked;
        const Result* result;
    };

    std::vector<Value> values;
    std::vector<const Result*> tables;

private:
    Random random_;
};

TEST_CASE("under any schedule, requests end in time with true answers", "[cache]") {
    const auto seed = GENERATE(range<std::uint64_t>(0, 60));
    CAPTURE(seed);
    Storm storm(seed);
    for (int turn = 0; turn < 300; ++turn) {
        storm.stir();
        REQUIRE(storm.threads() <= 4 * 5 + 2);
    }
    storm.pass(2min);

    for (const auto& [subject, topic, asked, result] : storm.values) {
        REQUIRE(result->value.has_value());
        REQUIRE((subject == sick || result->value > 0));
        REQUIRE((subject == sick || subject == healthy || result->took <= 20ms));
        if (result->value > 0) {
            const World::Run& run = storm.runs.at(static_cast<std::size_t>(*result->value) - 1);
            REQUIRE((run.subject == subject && run.topic == topic && run.plan.fails_with == 0));
            REQUIRE(run.began + run.plan.takes + 250ms > asked);
        }
    }
    for (const World::Result* table : storm.tables) {
        REQUIRE(table->value >= 2);
        // Without a TTL, a reader may wait for a reading that began before it, and then for its own.
        REQUIRE(table->took <= 6s);
    }
    CHECK(std::ranges::none_of(storm.log, [](const std::string& line) { return line.starts_with("other"); }));
    CHECK(storm.threads() == 0);
    CHECK_FALSE(storm.cache.next_wakeup().has_value());
}

}  // namespace
}  // namespace rdmafs::test::fake
