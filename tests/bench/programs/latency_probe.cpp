// bench-latency-probe VALUE TABLE ROUNDS [READERS]: opens, reads and closes the small file VALUE at a steady
// pace, while the mount is by turns idle and producing TABLE, or serving all of it to READERS at once.
// Prints, for "idle" and for "busy", the number of reads, their 99th percentile and the longest, in seconds;
// then the table's size.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <latch>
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

// The first bytes arrive once the whole table has been fetched and rendered.
void produce(const std::string& table) {
    bench::require(!bench::OpenFile(table).next().empty(), "the table is empty");
}

void read_in_a_crowd(const std::string& table, int count) {
    std::latch start(count);
    std::vector<std::future<void>> readers(static_cast<size_t>(count));
    for (auto& reader : readers) {
        reader = std::async(std::launch::async, [&] {
            start.arrive_and_wait();
            bench::require(bench::OpenFile(table).rest().ends_with('\n'), "the table is cut short");
        });
    }
    for (auto& reader : readers) {
        reader.get();
    }
}

void measure(const bench::Arguments& arguments) {
    bench::require(arguments.size() == 3 || arguments.size() == 4, "usage: VALUE TABLE ROUNDS [READERS]");
    const std::string& value = arguments[0];
    const std::string& table = arguments[1];
    const std::string expected = bench::OpenFile(value).rest();
    Times idle;
    Times busy;
    for (int round = std::stoi(arguments[2]); round > 0; --round) {
        std::this_thread::sleep_for(settling);
        const auto end = Clock::now() + idle_phase;
        probe(value, expected, idle, [&] { return Clock::now() >= end; });

        auto load = arguments.size() == 3
                        ? std::async(std::launch::async, produce, table)
                        : std::async(std::launch::async, read_in_a_crowd, table, std::stoi(arguments[3]));
        probe(value, expected, busy, [&] { return load.wait_for(0s) == std::future_status::ready; });
        load.get();
    }
    report("idle", idle);
    report("busy", busy);
    bench::say(fmt::format("bytes {}\n", bench::OpenFile(table).rest().size()));
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, measure);
}
