#pragma once

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace rdmafs {

// The one way to fail: the errno that a reader gets, and the explanation that the log gets.
class Error : public std::runtime_error {
public:
    Error(int code, const std::string& explanation) : std::runtime_error(explanation), code_(code) {}

    // Explained as "<doing>: <strerror>".
    static Error system(int code, std::string_view doing) {
        return {code, std::string(doing) + ": " + std::generic_category().message(code)};
    }

    // Drivers say ENODEV about devices that are still registered, so removal is marked apart.
    static Error device_removed() {
        Error error(ENODEV, "the device has been removed");
        error.removal_ = true;
        return error;
    }

    // With its cure, for example.
    [[nodiscard]] Error followed_by(std::string_view more) const {
        return {code_, what() + std::string(more)};
    }

    [[nodiscard]] int code() const { return code_; }
    [[nodiscard]] bool is_removal() const { return removal_; }

private:
    int code_;
    bool removal_ = false;
};

// Whether the action ran to its end. These errnos end it quietly, and others are thrown on.
template <class Action>
bool tolerating(std::initializer_list<int> codes, const Action& action) try {
    action();
    return true;
} catch (const Error& error) {
    if (std::ranges::find(codes, error.code()) == codes.end()) {
        throw;
    }
    return false;
}

// Stopping a process is enough to end its wait for a FUSE mount with EINTR, which says nothing of the file.
// The tries are counted, because a driver or an old capture may have no other answer.
template <class SystemCall>
auto uninterrupted(const SystemCall& call) {
    constexpr int most_tries = 10;
    for (int tries = 1;; ++tries) {
        errno = 0;  // which is also how readdir() tells its end from a failure
        if (auto result = call(); errno != EINTR || tries == most_tries) {
            return result;
        }
    }
}

// Returns the result of a system call, or throws its errno.
template <class Result>
Result checked(Result result, std::string_view doing) {
    if (result < 0) {
        throw Error::system(errno, doing);
    }
    return result;
}

}  // namespace rdmafs
