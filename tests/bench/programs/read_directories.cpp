// bench-read-directories DIRECTORY...: reads every file of each DIRECTORY, each in a thread of its own,
// and prints how many there were and the seconds that it took. That is the least that they can cost: the
// clock starts once the names are known and the threads are waiting, and a file takes three system calls.
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <future>
#include <latch>

#include "program.h"

namespace {

int read_all(const std::string& path, std::latch& ready, std::latch& go) {
    std::vector<std::string> names;
    std::error_code ignored;  // the count will show it
    for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
        names.push_back(entry.path().filename());
    }
    ready.count_down();
    go.wait();
    const bench::OpenFile directory(path);
    int files = 0;
    for (const std::string& name : names) {
        files += bench::OpenFile(directory, name).next().empty() ? 0 : 1;
    }
    return files;
}

void read_directories(const bench::Arguments& directories) {
    std::latch ready(std::ssize(directories));
    std::latch go(1);
    std::vector<std::future<int>> readers;
    readers.reserve(directories.size());
    for (const std::string& directory : directories) {
        readers.push_back(std::async(std::launch::async, read_all, directory, std::ref(ready), std::ref(go)));
    }
    ready.wait();
    const auto start = std::chrono::steady_clock::now();
    go.count_down();
    int files = 0;
    for (auto& reader : readers) {
        files += reader.get();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    bench::say(fmt::format("{} {}\n", files, taken.count()));
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, read_directories);
}
