// bench-read-together READERS FILE...: releases READERS threads at one moment, each of which reads every
// FILE. Fails unless they all got the same bytes, which it prints.
#include <fmt/core.h>

#include <future>
#include <latch>
#include <span>

#include "program.h"

namespace {

void read_together(const bench::Arguments& arguments) {
    bench::require(arguments.size() >= 2 && std::stoi(arguments[0]) > 0, "usage: READERS FILE...");
    const int count = std::stoi(arguments[0]);
    std::latch start(count);
    const auto read_all = [&] {
        start.arrive_and_wait();
        std::string text;
        for (const std::string& path : std::span(arguments).subspan(1)) {
            text += bench::OpenFile(path).rest();
        }
        return text;
    };

    std::vector<std::shared_future<std::string>> readers(static_cast<size_t>(count));
    for (auto& reader : readers) {
        reader = std::async(std::launch::async, read_all);
    }
    for (const auto& reader : readers) {
        bench::require(reader.get() == readers[0].get(), fmt::format("the {} readers disagree", count));
    }
    bench::say(readers[0].get());
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, read_together);
}
