#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fs/state/host/host.hpp"
#include "fs/state/settings.hpp"

namespace rdmafs {

// The user asked for something that makes no sense, as opposed to something that failed.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct MountOptions {
    Settings settings;
    std::string sysfs = "/sys";
    std::optional<std::string> demo;  // a saved tree, or empty for the built-in host
    bool allow_other = false;
    std::string for_libfuse;  // SELinux contexts, each after a comma

    enum class Unknown { refused, ignored };

    // Takes a comma-separated list, as after -o. A later option overrides an earlier one.
    void parse(std::string_view list, Unknown unknown = Unknown::refused);

    // The options in force, as a list that parse() accepts.
    [[nodiscard]] std::string describe() const;

    [[nodiscard]] Host open_host() const;
};

// "250ms", "0.25s", "2S", "1m"; a bare number is seconds. `option` is named in the error.
Duration parse_duration(std::string_view option, std::string_view text);

}  // namespace rdmafs
