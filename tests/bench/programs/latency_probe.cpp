// bench-latency-probe VALUE TABLE ROUNDS: opens, reads and closes the small file VALUE at a steady pace,
// while the mount is by turns idle and producing TABLE. Prints, for "idle" and for "busy", the number of
// reads, their 99th percentile and the longest, in seconds; then the table's size.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "program.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Times = std::vector<Clock::duration>;

constexpr Clock::duration pace = 500us;
constexpr Clock::duration settling = 500ms;  // Twice the default TTL: the table expires and is freed.
constexpr Clock::duration idle_phase = 300ms;

template <class Done>
void probe(const std::string& path, const std::string& expected, Times& times, Done done) {
    while (!done()) {
        const auto start = Clock::now();
        const std::string text = bench::OpenFile(path).rest();
        const auto taken = Clock::now() - start;
        bench::require(text == expected, "the value changed");

        // The reads that fell due during a stall would have waited too. Without them, one long stall
        // would be a single sample and hide above the percentile.
        times.push_back(taken);
        for (auto waited = taken - pace; waited >= pace; waited -= pace) {
            times.push_back(waited);
        }
        std::this_thread::sleep_until(start + pace);
    }
}

void report(const char* name, Times& times) {
    using Seconds = std::chrono::duration<double>;
    bench::require(!times.empty(), fmt::format("no read fell in a {} phase", name));
    std::ranges::sort(times);
    bench::say(fmt::format("{} {} {} {}\n", name, times.size(),
                           Seconds(times[times.size() * 99 / 100]).count(), Seconds(times.back()).count()));
}

void measure(const bench::Arguments& arguments) {
    bench::require(arguments.size() == 3, "usage: VALUE TABLE ROUNDS");
    const std::string& value = arguments[0];
    const std::string& table = arguments[1];
    const std::string expected = bench::OpenFile(value).rest();
    Times idle;
    Times busy;
    for (int round = std::stoi(arguments[2]); round > 0; --round) {
        std::this_thread::sleep_for(settling);
        const auto end = Clock::now() + idle_phase;
        probe(value, expected, idle, [&] { return Clock::now() >= end; });

        // The first bytes arrive once the whole table has been fetched and rendered.
        const auto first_bytes =
            std::async(std::launch::async, [&] { return bench::OpenFile(table).next(); }).share();
        probe(value, expected, busy, [&] { return first_bytes.wait_for(0s) == std::future_status::ready; });
        bench::require(!first_bytes.get().empty(), "the table is empty");
    }
    report("idle", idle);
    report("busy", busy);
    bench::say(fmt::format("bytes {}\n", bench::OpenFile(table).rest().size()));
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, measure);
}
