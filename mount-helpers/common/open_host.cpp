#include "mount-helpers/common/open_host.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>

#include "fs/host/cgroups.hpp"
#include "fs/host/saved/saved_host.hpp"
#include "mount-helpers/common/privileges.hpp"

namespace rdmafs {
namespace {

// They would seem to work, and change nothing.
void refuse_options_for_queries(const Settings& settings, const Host& host) {
    for (const auto& [option, given] :
         {std::pair("include=", !settings.include.empty()),
          {"exclude=", !settings.exclude.empty()},
          {"expect=", !settings.expectations.empty() && !host.can_be_judged_anew},
          {"ignore=", !settings.ignored.empty() && !host.can_be_judged_anew},
          {"history=", settings.history.has_value()},
          {"cgroup=", settings.cgroup.has_value()},
          {"strict", settings.strict}}) {
        if (given) {
            throw UsageError(
                fmt::format("a capture or a copy of a mount is served as it was read; leave out {}", option));
        }
    }
}

Host chosen_host(const MountOptions& options) {
    if (!options.demo && !options.saved) {
        Host kernel = kernel_host(options.sysfs);
        return options.network_namespace ? in_network_namespace(std::move(kernel), *options.network_namespace)
                                         : kernel;
    }
    if (options.network_namespace) {
        throw UsageError("netns= is for this machine's namespaces; leave it out with --demo or --saved");
    }
    if (options.demo && options.saved) {
        throw UsageError("--demo and --saved name two hosts; give one of them");
    }
    if (options.demo) {
        Host demo = demo_host();
        demo.has_made_up_day &= !options.history_was_given;
        return demo;
    }
    Host host =
        saved_host(options.saved.value_or(""), options.allow_other ? Audience::everyone : Audience::owner);
    if (host.recording) {
        refuse_options_for_queries(options.settings, host);
    }
    return host;
}

// A device's name may hold any byte, and its driver may load later, so these are no errors.
void warn_of_idle_globs(Host& host, const Settings& settings) {
    if (!settings.hides_devices()) {
        return;
    }
    const std::vector<FileInfo> devices = host.sysfs->try_list(host.class_directory);  // asks no device
    const auto matches_none = [&](const std::vector<std::string>& globs) {
        const Settings only_these{.include = globs};
        return std::ranges::none_of(devices,
                                    [&](const FileInfo& device) { return only_these.admits(device.name); });
    };
    for (const auto& [option, globs] :
         {std::pair("include", settings.include), std::pair("exclude", settings.exclude)}) {
        for (const std::string& glob : globs) {
            if (glob.find_first_of(" ,;") != std::string::npos && matches_none({glob})) {
                host.warnings.push_back(fmt::format(
                    "{0}={1} is taken as one name, which no device has; for several, repeat {0}=", option,
                    glob));
            }
        }
    }
    if (!devices.empty() && matches_none(settings.include)) {
        host.warnings.emplace_back("include= matches none of the present devices, so the tree has none");
    }
}

// By default, root's view of the whole machine is recorded. Saving reads what has been.
std::optional<std::string> history_for(const MountOptions& options, const Host& host) {
    constexpr const char* usual = "/var/lib/rdmafs";
    const Settings& settings = options.settings;
    if (options.history_was_given) {
        return settings.history;
    }
    const bool is_whole =
        host.is_this_machine && !host.in_other_namespace && !settings.cgroup && !settings.hides_devices();
    return is_whole && geteuid() == 0 && (!settings.is_brief || options.is_for_saving) ? std::optional(usual)
                                                                                       : std::nullopt;
}

}  // namespace

// Any user can ask this machine's kernel, but evidence is only for those to whom it was given.
bool is_open_to_others(const MountOptions& options) {
    return options.allow_other || (!options.saved && geteuid() == 0 && has_capability(CAP_SYS_ADMIN));
}

Host open_host(const MountOptions& options) {
    Host host = chosen_host(options);
    warn_of_idle_globs(host, options.settings);
    static_cast<void>(
        settings_for(options, host));  // so that a bad cgroup is refused before anything is mounted
    return host;
}

Settings settings_for(const MountOptions& options, const Host& host) {
    MountOptions in_force = options;
    in_force.settings.history = history_for(options, host);
    Settings settings = in_force.settings;
    settings.read_only = options.is_read_only();
    settings.watch = options.watch();
    settings.description = in_force.describe();
    if (settings.cgroup) {
        settings.cgroup = find_cgroup(*host.cgroups, *settings.cgroup);
    }
    return settings;
}

}  // namespace rdmafs
