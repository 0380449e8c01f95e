// bench-read-directories DIRECTORY...: reads every file of each DIRECTORY, each in a thread of its own,
// and prints how many there were and the seconds that it took, without its own start.
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <future>

#include "program.h"

namespace {

int read_all(const std::string& directory) {
    int files = 0;
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
        files += bench::OpenFile(entry.path()).next().empty() ? 0 : 1;
    }
    return files;
}

void read_directories(const bench::Arguments& directories) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::future<int>> readers;
    readers.reserve(directories.size());
    for (const std::string& directory : directories) {
        readers.push_back(std::async(std::launch::async, read_all, directory));
    }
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
