#include "fs/history/journal.hpp"
#include "tests/unit/rig.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

TEST_CASE("the clocks are read again if the reader was held up between them", "[history]") {
    using namespace std::chrono_literals;
    std::deque<Duration> readings{1s, 3s, 3s + 1us, 3s + 2us};
    const auto steady_now = [&] {
        const TimePoint now(readings.at(0));
        readings.pop_front();
        return now;
    };
    CHECK(Moment::now(steady_now).since_boot == TimePoint(3s + 1us));
}

TEST_CASE("the log folds repeats, and its sink hears ever fewer of them", "[history]") {
    Strings heard;
    Journal history([&](LogLevel, const std::string& message) { heard.push_back(message); });
    for (int repeat = 0; repeat < 7; ++repeat) {
        history.log(LogLevel::error, "again");
    }
    history.log(LogLevel::notice, "two\nlines");
    history.log(LogLevel::error, "again");
    CHECK(messages_in(history) == Strings{"again (7 times)", "two\\012lines", "again"});
    CHECK(heard == Strings{"again", "again (2 times)", "again (4 times)", "two\\012lines", "again"});
}

TEST_CASE("the log keeps its newest lines, each of a bounded length", "[history]") {
    Journal history;
    for (int line = 1; line < 2500; ++line) {
        history.log(LogLevel::notice, std::to_string(line));
    }
    history.log(LogLevel::notice, std::string(5000, 'x'));
    const Strings messages = messages_in(history);
    REQUIRE(messages.size() == 1000);
    CHECK(messages.front() == "1501");
    CHECK(messages[998] == "2499");
    CHECK(messages.back().size() <= 512);
    CHECK(messages.back().ends_with("x..."));
}

TEST_CASE("the newest events are kept whole", "[history]") {
    Journal history;
    const std::string longest(63, 'n');
    for (std::uint32_t port = 1; port <= 5000; ++port) {
        history.record({.port = PortNumber{port}});
    }
    history.record({.device = longest, .kind = Event::Kind::renamed, .detail = longest + "->" + longest});
    const std::vector<Event> events = history.events();
    REQUIRE(events.size() == 4096);
    CHECK(events.front().port == PortNumber{5001 - 4096 + 1});
    CHECK_FALSE(events.front().device.has_value());
    CHECK(events.back().device == longest);
    CHECK(events.back().detail == longest + "->" + longest);
}

}  // namespace
}  // namespace rdmafs::test
