#pragma once

#include "fs/queries/environment.hpp"
#include "fs/queries/query.hpp"
#include "netlink/session.hpp"

namespace rdmafs {

// A worker thread's means of asking the host. Every call may block, and each is a sign of progress.
class HostAccess {
public:
    // The calling thread's own, which keeps its netlink socket until it is closed.
    static HostAccess& of_this_thread(Environment& environment, cache::Progress& progress);
    static void close_this_threads();

    explicit HostAccess(Environment& environment);

    Environment& environment;
    netlink::Session rdma;

    [[nodiscard]] const FileTree& sysfs() const { return *environment.host.sysfs; }
    [[nodiscard]] const FileTree& proc() const { return *environment.host.proc; }
    [[nodiscard]] cache::Progress& progress() const { return *progress_; }

    std::string read_sysfs(const std::string& path, Audience audience);
    // Empty if there is no such directory.
    [[nodiscard]] std::vector<FileInfo> files_in(const std::string& directory) const;

    // What `read` makes of the device's directory in sysfs or, without a device, of the root of sysfs.
    template <class Read>
    auto in_directory_of(const std::optional<DeviceKey>& device, const Read& read) {
        std::invoke_result_t<Read, std::string> found;
        visit_directory_of(device, [&](const std::string& directory) { found = read(directory); });
        return found;
    }

    // Sysfs goes by name, and a name can pass to another device, so a visit counts only if the device still
    // has that name afterwards.
    void visit_directory_of(const std::optional<DeviceKey>& device,
                            const std::function<void(const std::string&)>& visit);

    // EINVAL is also how netlink says "no such device". That one is thrown as a removal.
    void check_for_removal(const std::optional<DeviceKey>& device, const Error& error);

    // Nothing counts as progress again until a read succeeds, so that slow failures cannot add up.
    void note_failure() { failing_ = true; }

private:
    void note_progress();

    bool failing_ = false;
    cache::Progress* progress_ = nullptr;
};

}  // namespace rdmafs
