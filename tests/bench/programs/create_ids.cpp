// bench-create-ids ADDRESS: says "ready", then creates, binds and destroys one CM id after another until
// its input is closed. Prints the mean, the 99th percentile and the longest of those rounds, in seconds.
#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "cm_ids.h"

namespace {

constexpr uint16_t port = 9000;  // Below those of bench-hold-ids.

bool input_closed() {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    return poll(&input, 1, 0) != 0;
}

void create_ids(const bench::Arguments& arguments) {
    bench::require(arguments.size() == 1, "usage: ADDRESS");
    const bench::IdMaker maker(arguments[0]);
    maker.bound_to(port).reset();  // The first id also opens the device.
    bench::say("ready\n");

    std::vector<double> seconds;
    while (seconds.empty() || !input_closed()) {
        const auto start = std::chrono::steady_clock::now();
        maker.bound_to(port).reset();
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(seconds);
    const double mean = std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size());
    bench::say(fmt::format("{} {} {}\n", mean, seconds[seconds.size() * 99 / 100], seconds.back()));
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, create_ids);
}
