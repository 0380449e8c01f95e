#include "mount-helpers/sources/source.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <filesystem>

#include "formatters/escape.hpp"
#include "formatters/when.hpp"
#include "fs/host/directory_tree.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/host/saved/origin.hpp"
#include "fs/tree/paths.hpp"
#include "mount-helpers/common/open_host.hpp"
#include "mount-helpers/common/privileges.hpp"
#include "mount-helpers/rdmafs-save/unmounted_tree.hpp"
#include "mount-helpers/rdmafs/mount_point.hpp"

namespace rdmafs {
namespace {

void name_after(Source& source, std::string_view description) {
    Origin origin = Origin::named_in(description);
    if (utsname machine{}; description.starts_with("kernel") && uname(&machine) == 0) {
        origin = {std::data(machine.nodename), std::data(machine.release)};
    }
    source.host = if_known(origin.host);
    source.kernel = if_known(origin.kernel);
}

void name_after_capture(Source& source, std::string_view label_text) {
    const capture::Label label = capture::Label::parse(label_text);
    source.host = if_known(label.host);
    source.kernel = if_known(label.kernel);
}

MountOptions options_of(const Source& mount) {
    MountOptions options;
    options.parse(mount.read("daemon/options"), MountOptions::Unknown::ignored);
    return options;
}

// It holds nothing open, so the mount can be unmounted, and is found again when it is back.
Source mounted_source(const std::string& point) {
    Source source{.read = [point](const std::string& path) {
        return read_to_end(open_to_read(join_path(point, path)), path);
    }};
    name_after(source, source.read("daemon/source"));
    if (const auto label = source.read_if_there(tree::label_file)) {
        name_after_capture(source, *label);
    } else {
        source.is_live = true;
        source.ttl = options_of(source).settings.ttl;
    }
    return source;
}

Source unmounted_source(MountOptions options) {
    options.settings.is_brief = true;
    const Host host = open_host(options);
    keep_to_reading();
    const auto tree = UnmountedTree::serve(host, settings_for(options, host), {});
    Source source{.is_live = host.is_this_machine,
                  .read = [tree](const std::string& path) { return tree->read(path); }};
    name_after(source, host.description);
    if (host.label) {
        name_after_capture(source, *host.label);
    }
    return source;
}

}  // namespace

std::optional<std::string> Source::read_if_there(const std::string& path) const {
    std::optional<std::string> text;
    tolerating({ENOENT, ENOTDIR}, [&] { text = read(path); });
    return text;
}

UniqueFd open_to_read(const std::string& path) {
    return checked(open_at(AT_FDCWD, path, O_RDONLY), path);
}

bool is_rdmafs_mount(const std::string& path) {
    std::error_code failure;
    const std::string canonical = std::filesystem::canonical(path, failure);
    const auto mounted = failure ? std::nullopt : mounted_on(canonical);
    return mounted ? mounted->is_rdmafs() : failure == std::errc::not_connected;
}

Source open_source(const std::string& path) {
    if (is_rdmafs_mount(path)) {
        return mounted_source(path);
    }
    MountOptions options;
    options.set_saved(path);
    return unmounted_source(options);
}

Source open_this_machine() {
    for (const std::string& point : trusted_mounts()) {
        try {
            Source source = mounted_source(point);
            const MountOptions options = options_of(source);
            if (source.read("daemon/source") == "kernel\n" && !options.settings.cgroup &&
                !options.network_namespace) {
                return source;
            }
        } catch (const std::runtime_error&) {
            continue;  // it is dead, or someone else's
        }
    }
    return unmounted_source({});
}

std::string path_at(const std::optional<std::string>& when, std::string_view table) {
    return when ? join_path("history/" + text::file_name(*when), table) : std::string(table);
}

bool is_span(std::string_view when) {
    const auto times = text::parse_when(when, std::chrono::system_clock::now());
    return !times || times->to;
}

bool is_job(std::string_view when) {
    return !text::parse_when(when, std::chrono::system_clock::now());
}

std::string if_known(const std::string& word) {
    return word == Origin::unknown || word == "-" ? "" : word;
}

}  // namespace rdmafs
