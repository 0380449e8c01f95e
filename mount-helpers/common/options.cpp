#include "mount-helpers/common/options.hpp"

#include <fmt/format.h>
#include <libmount.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "formatters/parse.hpp"
#include "mount-helpers/common/option_values.hpp"

namespace rdmafs {
namespace {

using namespace std::chrono_literals;

using Apply = void (*)(MountOptions&, std::string_view value);
enum class Value { none, required };

struct Option {
    std::string_view name;
    Value value;
    Apply apply;
};

Duration at_least(Duration shortest, std::string_view option, std::string_view text) {
    const Duration duration = parse_duration(option, text);
    if (duration < shortest) {
        throw UsageError(fmt::format("{}={} is too short; the least is {}ms", option, text, shortest / 1ms));
    }
    return duration;
}

void set_watch(MountOptions& options, std::string_view value) {
    const bool off = text::lower_case(value) == "off" || parse_duration("watch", value) == Duration();
    options.watch_was_given = true;
    options.settings.watch = off ? std::nullopt : std::optional(at_least(10ms, "watch", value));
}

// Programs leave their working directory before they use these.
std::string absolute(std::string_view path) {
    return std::filesystem::absolute(path);
}

void set_history(MountOptions& options, std::string_view value) {
    options.history_was_given = true;
    options.settings.history =
        text::lower_case(value) == "off" ? std::nullopt : std::optional(absolute(value));
}

void set_keep(MountOptions& options, std::string_view value) {
    options.settings.keep = parse_duration("keep", value, std::chrono::days(3650));
    if (options.settings.keep < 1s) {
        throw UsageError(fmt::format("keep={} is too short; to keep nothing, write history=off", value));
    }
}

constexpr auto own_options = std::to_array<Option>({
    {"ttl", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.ttl = parse_duration("ttl", value); }},
    {"timeout", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.timeout = at_least(1ms, "timeout", value); }},
    {"watch", Value::required, set_watch},
    {"history", Value::required, set_history},
    {"keep", Value::required, set_keep},
    {"keep_size", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.keep_size = parse_size(value); }},
    {"sysfs", Value::required, [](MountOptions& o, std::string_view value) { o.sysfs = absolute(value); }},
    {"include", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.include.emplace_back(value); }},
    {"exclude", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.exclude.emplace_back(value); }},
    {"demo", Value::none, [](MountOptions& o, std::string_view) { o.demo = true; }},
    {"saved", Value::required, [](MountOptions& o, std::string_view value) { o.set_saved(value); }},
    {"show_owners", Value::none, [](MountOptions& o, std::string_view) { o.settings.show_owners = true; }},
    {"strict", Value::none, [](MountOptions& o, std::string_view) { o.settings.strict = true; }},
    {"ro", Value::none, [](MountOptions& o, std::string_view) { o.settings.read_only = true; }},
    {"rw", Value::none, [](MountOptions& o, std::string_view) { o.settings.read_only = false; }},
    {"allow_other", Value::none, [](MountOptions& o, std::string_view) { o.allow_other = true; }},
    {"expect", Value::required,
     [](MountOptions& o,
        std::string_view value) { o.settings.expectations.push_back(parse_expectation(value)); }},
    {"ignore", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.ignored.push_back(parse_ignored(value)); }},
    {"cgroup", Value::required, [](MountOptions& o, std::string_view value) { o.settings.cgroup = value; }},
    {"netns", Value::required,
     [](MountOptions& o, std::string_view value) { o.network_namespace = absolute(value); }},
    {"window", Value::required,
     [](MountOptions& o, std::string_view value) { o.settings.window = at_least(100ms, "window", value); }},
});

// These are for mount(8) and systemd, or make no difference to this tree.
std::vector<std::string> generic_options() {
    std::vector<std::string> names{"default_permissions", "seclabel", "symfollow"};
    const auto add = [&](int map, unsigned long accepted) {
        for (const libmnt_optmap* entry = mnt_get_builtin_optmap(map); entry->name != nullptr; ++entry) {
            const std::string_view name = entry->name;
            if ((static_cast<unsigned long>(entry->id) & ~accepted) == 0) {
                names.emplace_back(name.substr(0, name.find_first_of("[=")));
            }
        }
    };
    add(MNT_USERSPACE_MAP, MNT_MS_NOAUTO | MNT_MS_NOFAIL | MNT_MS_NETDEV | MNT_MS_COMMENT | MNT_MS_USER |
                               MNT_MS_USERS | MNT_MS_OWNER | MNT_MS_GROUP);
    add(MNT_LINUX_MAP, ~static_cast<unsigned long>(MS_BIND | MS_MOVE | MS_REMOUNT | MS_PROPAGATION));
    return names;
}

constexpr auto selinux_options =
    std::to_array<std::string_view>({"context", "fscontext", "defcontext", "rootcontext"});

bool is_among(const auto& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

// Nothing if none is near.
std::optional<std::string> nearest_option(const std::string& name, bool has_value) {
    if (name.starts_with("read") && name.ends_with("only")) {
        return "ro";
    }
    if (name.starts_with("x_")) {
        return "x-" + name.substr(2);
    }
    std::vector<std::string> valid = generic_options();
    for (const Option& option : own_options) {
        valid.push_back(std::string(option.name) + (option.value == Value::required ? "=" : ""));
    }
    for (const std::string_view option : selinux_options) {
        valid.push_back(std::string(option) + '=');
    }
    return text::nearest(has_value ? name + '=' : name, valid);
}

// As in fstab, double quotes protect commas, and are dropped.
std::vector<std::string> split_options(std::string list) {
    if (std::ranges::count(list, '"') % 2 != 0) {
        throw UsageError(fmt::format("the options {} have an unclosed quote; close it", list));
    }
    std::vector<std::string> items;
    char* name = nullptr;
    char* value = nullptr;
    std::size_t name_size = 0;
    std::size_t value_size = 0;
    for (char* rest = list.data();
         mnt_optstr_next_option(&rest, &name, &name_size, &value, &value_size) == 0;) {
        std::erase(items.emplace_back(name, value != nullptr ? value + value_size : name + name_size), '"');
    }
    return items;
}

UsageError lacks_value(std::string_view name) {
    return UsageError{fmt::format("option {0} needs a value; write {0}=VALUE", name)};
}

void apply(MountOptions& options, std::string_view item, MountOptions::Unknown unknown) {
    const std::size_t equals = item.find('=');
    const bool has_value = equals != std::string_view::npos;
    const std::string name = text::lower_case(text::trimmed(item.substr(0, equals)));
    const std::string_view value = has_value ? text::trimmed(item.substr(equals + 1)) : "";

    if (name == "demo" && !value.empty()) {
        throw UsageError(fmt::format("option demo takes no value; for a saved tree, write saved={}", value));
    }
    const auto* option = std::ranges::find_if(own_options, [&](const Option& o) { return o.name == name; });
    if (option != own_options.end()) {
        if (option->value == Value::none && has_value) {
            throw UsageError(fmt::format("option {0} takes no value; write just {0}", name));
        }
        if (value.empty() && option->value == Value::required) {
            throw lacks_value(name);
        }
        option->apply(options, value);
    } else if (is_among(selinux_options, name)) {
        if (value.empty()) {
            throw lacks_value(name);
        }
        options.selinux_contexts.push_back(fmt::format("{}=\"{}\"", name, value));
    } else if (name == "nosymfollow") {
        throw UsageError("nosymfollow would break class/infiniband, which is made of links; leave it out");
    } else if (name == "remount") {
        throw UsageError("options cannot be changed by remount; unmount, and mount again");
    } else if (unknown == MountOptions::Unknown::refused && !name.starts_with("x-") &&
               !is_among(generic_options(), name)) {
        const auto nearest = nearest_option(name, has_value);
        throw UsageError(fmt::format("unknown option \"{}\"; {} rdmafs --help", item,
                                     nearest ? fmt::format("did you mean \"{}\"? See", *nearest) : "see"));
    }
}

}  // namespace

void MountOptions::parse(std::string_view list, Unknown unknown) {
    bool after_glob = false;
    for (const std::string& item : split_options(std::string(list))) {
        const std::size_t globs = settings.include.size() + settings.exclude.size();
        try {
            if (!text::trimmed(item).empty()) {
                apply(*this, text::trimmed(item), unknown);
            }
        } catch (const UsageError& error) {
            const bool stray = after_glob && item.find('=') == std::string::npos;
            throw UsageError(error.what() +
                             std::string(stray ? ". For several devices, repeat include= or exclude=" : ""));
        }
        after_glob = settings.include.size() + settings.exclude.size() > globs;
    }
}

void MountOptions::set_saved(std::string_view path) {
    if (saved && saved != path) {
        throw UsageError(
            fmt::format("two saved trees are given, {} and {}; give one at a time", *saved, path));
    }
    saved = path;
}

std::string MountOptions::describe() const {
    std::string list = fmt::format("{},ttl={},timeout={},watch={}", is_read_only() ? "ro" : "rw",
                                   duration_text(settings.ttl), duration_text(settings.timeout),
                                   watch() ? duration_text(*watch()) : "off");
    const auto add = [&list](std::string_view name, const std::string& value) {
        // To newer libmounts, a backslash protects the comma after it.
        const bool quoted = value.find(',') != std::string::npos || value.ends_with('\\');
        list += fmt::format(",{0}={2}{1}{2}", name, value, quoted ? "\"" : "");
    };
    if (saved) {
        add("saved", *saved);
    }
    if (demo) {
        list += ",demo";
    } else if (!saved) {
        add("sysfs", sysfs);
    }
    for (const std::string& glob : settings.include) {
        add("include", glob);
    }
    for (const std::string& glob : settings.exclude) {
        add("exclude", glob);
    }
    for (const Expectation& expectation : settings.expectations) {
        add("expect", expectation.text());
    }
    for (const Selector& selector : settings.ignored) {
        add("ignore", selector.text());
    }
    if (settings.cgroup) {
        add("cgroup", *settings.cgroup);
    }
    if (network_namespace) {
        add("netns", *network_namespace);
    }
    if (settings.window != Settings().window) {
        add("window", duration_text(settings.window));
    }
    if (settings.history) {
        constexpr std::uint64_t megabyte = 1'000'000;
        add("history", *settings.history);
        add("keep", duration_text(settings.keep));
        add("keep_size", settings.keep_size % megabyte == 0
                             ? fmt::format("{}M", settings.keep_size / megabyte)
                             : std::to_string(settings.keep_size));
    }
    return list + (settings.show_owners ? ",show_owners" : "") + (allow_other ? ",allow_other" : "") +
           (settings.strict ? ",strict" : "");
}

}  // namespace rdmafs
