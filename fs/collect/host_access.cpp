#include "fs/collect/host_access.hpp"

#include "formatters/parse.hpp"

namespace rdmafs {

namespace {

thread_local std::optional<HostAccess> this_threads_access;

}  // namespace

HostAccess& HostAccess::of_this_thread(Environment& environment, cache::Progress& progress) {
    HostAccess& access =
        this_threads_access ? *this_threads_access : this_threads_access.emplace(environment);
    access.progress_ = &progress;
    access.failing_ = access.has_spoken_ = false;
    // A busy worker never rests, and its socket would keep a dead pod's namespace alive.
    if (environment.host.in_other_namespace) {
        access.rdma.close();
    }
    return access;
}

void HostAccess::close_this_threads() {
    this_threads_access.reset();
}

HostAccess::HostAccess(Environment& environment)
    : environment(environment), rdma(environment.host.rdma, [this](std::size_t requests) {
          this->environment.netlink_requests += requests;
          note_progress();
      }) {}

// Some errnos are how sysfs says "no value": an unused GID index, a port without a cable, a device without
// power management, a file that was not saved. They are answers, to be neither logged nor backed off from.
Contents HostAccess::read(const FileTree::Reader& reader, const std::string& name, Content content) {
    ++environment.sysfs_reads;
    note_progress();
    try {
        Contents contents{reader(name)};
        failing_ = false;
        return contents;
    } catch (const Error& error) {
        const int code = error.code();
        if (code == ENOENT || code == EACCES || code == EISDIR || code == ENOTDIR || code == EOPNOTSUPP ||
            name.starts_with("power/") || ((code == ENODATA || code == EFBIG) && !has_netlink()) ||
            (content == Content::attribute && (code == EINVAL || code == ENODATA))) {
            return {.refusal = code};
        }
        note_failure();
        throw Error(code, std::generic_category().message(code));
    }
}

void HostAccess::log(bool is_error, const DeviceKey& device, const std::string& name, std::string_view news) {
    if (!std::exchange(has_spoken_, true)) {
        environment.log(is_error, device.name + ": " + name + ": " + std::string(news));
    }
}

void HostAccess::note_progress() {
    if (!failing_) {
        progress_->note();
    }
}

std::vector<FileInfo> HostAccess::files_in(const std::string& directory) const {
    return sysfs().list(directory).value_or(std::vector<FileInfo>());
}

std::vector<FileInfo> HostAccess::files_in(const DeviceKey& device, const std::string& directory) {
    return in_directory_of(device,
                           [&](const std::string& own) { return files_in(join_path(own, directory)); });
}

void HostAccess::visit_directory_of(const std::optional<DeviceKey>& device,
                                    const std::function<void(const std::string&)>& visit) {
    if (!device) {
        visit("");
        return;
    }
    constexpr int max_renames = 3;
    const std::string no_such_device(64, '-');  // longer than any name
    std::string name = device->name;
    for (int renames = 0; renames <= max_renames; ++renames) {
        std::optional<Error> failure;
        try {
            const std::string link =
                join_path(environment.host.class_directory, is_nameable(name) ? name : no_such_device);
            visit(sysfs().follow(link).value_or(link));
        } catch (const Error& error) {
            failure = error;
        }
        const std::string present_name =
            has_netlink() ? netlink::query_device_name(rdma, device->index) : name;
        if (present_name == name && failure) {
            throw Error(*failure);
        }
        if (present_name == name) {
            return;
        }
        if (!environment.settings.admits(present_name)) {
            throw Error::device_removed();
        }
        name = present_name;
    }
    throw Error(EAGAIN, "the device keeps being renamed");
}

void HostAccess::check_for_removal(const DeviceKey& device) {
    if (has_netlink()) {
        netlink::query_device_name(rdma, device.index);
    }
}

Contents DeviceFiles::read(const std::string& name, HostAccess::Content content) {
    if (!reader_) {
        reader_ = host_.in_directory_of(device_, [&](const std::string& own) {
            return host_.sysfs().reader_in(join_path(own, directory_));
        });
    }
    Contents contents = host_.read(reader_, name, content);
    if (contents.refusal == ENOENT) {
        host_.check_for_removal(device_);
    }
    return contents;
}

std::optional<std::string> DeviceFiles::word(const std::string& name) {
    const Contents contents = read(name);
    const std::string_view word = text::trimmed(contents.bytes);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

Contents DeviceFiles::recall(const std::string& name) {
    return host_.recall(host_.environment.files, device_, path_of(name), [&](bool) { return read(name); })
        .value;
}

std::string port_path(PortNumber port, std::string_view name) {
    return join_path("ports/" + std::to_string(raw(port)), name);
}

}  // namespace rdmafs
