// What the benchmark's programs share: arguments, errors and reading a file.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace bench {

using Arguments = std::vector<std::string>;

// Throws errno unless the call that set it succeeded.
inline void check(bool succeeded, const std::string& what) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), what);
    }
}

inline void require(bool holds, const std::string& complaint) {
    if (!holds) {
        throw std::runtime_error(complaint);
    }
}

// Written at once, because the driver may be waiting for it.
inline void say(const std::string& text) {
    check(std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0,
          "write");
}

class OpenFile {
public:
    explicit OpenFile(const std::string& path) : fd_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        check(fd_ >= 0, path);
    }
    OpenFile(const OpenFile& directory, const std::string& name)
        : fd_(openat(directory.fd_, name.c_str(), O_RDONLY | O_CLOEXEC)) {
        check(fd_ >= 0, name);
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile(OpenFile&&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    OpenFile& operator=(OpenFile&&) = delete;
    ~OpenFile() { close(fd_); }

    // One read(2); empty at the end of the file.
    [[nodiscard]] std::string next() const {
        static thread_local std::array<char, 65536> buffer;
        const ssize_t size = read(fd_, buffer.data(), buffer.size());
        check(size >= 0, "read");
        return {buffer.data(), static_cast<size_t>(size)};
    }

    [[nodiscard]] std::string rest() const {
        std::string text;
        for (std::string piece = next(); !piece.empty(); piece = next()) {
            text += piece;
        }
        return text;
    }

private:
    int fd_;
};

inline int run(int argc, char** argv, void (*program)(const Arguments&)) {
    try {
        program(Arguments(argv + 1, argv + argc));
        return 0;
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "%s: %s\n", *argv, error.what()));
        return 1;
    }
}

}  // namespace bench
