#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fs/sample/settings.hpp"
#include "mount-helpers/common/program.hpp"

namespace rdmafs {

struct MountOptions {
    Settings settings;
    std::string sysfs = "/sys";
    bool demo = false;
    std::optional<std::string> saved;
    std::optional<std::string> network_namespace;
    bool allow_other = false;
    bool watch_was_given = false;
    bool history_was_given = false;
    bool is_for_saving = false;
    std::vector<std::string> selinux_contexts;  // as options for the kernel

    enum class Unknown { refused, ignored };

    // Takes a comma-separated list, as after -o. A later option overrides an earlier one.
    void parse(std::string_view list, Unknown unknown = Unknown::refused);

    // But a second saved tree is refused, because a mount shows one host.
    void set_saved(std::string_view path);

    // A saved folder that is recorded has `accept` to write to.
    [[nodiscard]] bool is_read_only() const {
        return settings.read_only || settings.cgroup || (saved && !settings.history);
    }

    // A node needs one watcher, and not one for each job or command.
    [[nodiscard]] std::optional<Duration> watch() const {
        return watch_was_given || settings.cgroup || settings.is_brief ? settings.watch
                                                                       : std::chrono::seconds(10);
    }

    // The options in force, as a list that parse() accepts.
    [[nodiscard]] std::string describe() const;
};

}  // namespace rdmafs
