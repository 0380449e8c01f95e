#include "fs/queries/host_access.hpp"

namespace rdmafs {

namespace {

std::optional<HostAccess>& this_threads_access() {
    thread_local std::optional<HostAccess> access;
    return access;
}

}  // namespace

HostAccess& HostAccess::of_this_thread(Environment& environment, cache::Progress& progress) {
    std::optional<HostAccess>& own = this_threads_access();
    HostAccess& access = own ? *own : own.emplace(environment);
    access.progress_ = &progress;
    access.failing_ = false;
    // A busy worker never rests, and its socket would keep a dead pod's namespace alive.
    if (environment.host.in_other_namespace) {
        access.rdma.close();
    }
    return access;
}

void HostAccess::close_this_threads() {
    this_threads_access().reset();
}

HostAccess::HostAccess(Environment& environment)
    : environment(environment), rdma(environment.host.rdma, [this](std::size_t requests) {
          this->environment.netlink_requests += requests;
          note_progress();
      }) {}

std::string HostAccess::read_sysfs(const std::string& path, Audience audience) {
    ++environment.sysfs_reads;
    note_progress();
    std::string contents = audience == Audience::everyone ? sysfs().read_public(path) : sysfs().read(path);
    failing_ = false;
    return contents;
}

void HostAccess::note_progress() {
    if (!failing_) {
        progress_->note();
    }
}

std::vector<FileInfo> HostAccess::files_in(const std::string& directory) const {
    return sysfs().list(directory).value_or(std::vector<FileInfo>());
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
        const std::string present_name = netlink::query_device_name(rdma, device->index);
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

void HostAccess::check_for_removal(const std::optional<DeviceKey>& device, const Error& error) {
    if (device && error.code() == EINVAL) {
        netlink::query_device_name(rdma, device->index);
    }
}

}  // namespace rdmafs
