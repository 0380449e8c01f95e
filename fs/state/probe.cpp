#include "fs/state/probe.hpp"

#include "netlink/devices.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

Probe::Probe(Environment& environment)
    : environment(environment), rdma(environment.host.rdma, [this](std::size_t requests) {
          this->environment.netlink_requests += requests;
          made_progress();
      }) {}

void Probe::made_progress() {
    if (progress_ != nullptr) {
        *progress_ = environment.now();
    }
}

std::string Probe::read_sysfs(const std::string& path) {
    ++environment.sysfs_reads;
    made_progress();
    return environment.host.sysfs->read(path);
}

void Probe::in_directory_of(const Device& device, const std::function<void(const std::string&)>& use) {
    constexpr int max_renames = 3;
    const std::string no_such_device(64, '-');  // longer than any name
    const Host& host = environment.host;
    std::string name = device.name;
    for (int renames = 0; renames <= max_renames; ++renames) {
        std::optional<Error> failure;
        try {
            const std::string link =
                join_path(host.class_directory, is_nameable(name) ? name : no_such_device);
            use(host.sysfs->follow(link).value_or(link));
        } catch (const Error& error) {
            failure = error;
        }
        const std::string present_name = netlink::query_device_name(rdma, device.index);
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

}  // namespace rdmafs
