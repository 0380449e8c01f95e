#pragma once

#include "fs/collect/environment.hpp"
#include "fs/collect/query.hpp"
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

    [[nodiscard]] bool has_netlink() const { return environment.host.rdma != nullptr; }

    // A counter always has a value, so fewer errnos are refusals, and more are failures.
    enum class Content { attribute, counter };
    Contents read(const FileTree::Reader& reader, const std::string& name,
                  Content content = Content::attribute);

    // The value in the memo if that is fresh enough, or else what `ask` gives. `ask` is told whether its last
    // try failed. A failure is logged, kept for a while, and thrown.
    template <class Value, class Ask>
    Timed<Value> recall(Memo<Value>& memo, const DeviceKey& device, const std::string& name, const Ask& ask);

    // Whether the action ran to its end. If not, the answer goes on without it, and says why.
    template <class Action>
    bool attempt(const Action& action) {
        try {
            action();
            return true;
        } catch (const Error& error) {
            if (error.is_removal()) {
                throw;
            }
            progress_->lack = progress_->lack ? progress_->lack : std::make_shared<const Error>(error);
            return false;
        }
    }

    // Empty if there is no such directory.
    [[nodiscard]] std::vector<FileInfo> files_in(const std::string& directory) const;
    std::vector<FileInfo> files_in(const DeviceKey& device, const std::string& directory);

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

    // Throws Error::device_removed() if that is why it failed.
    void check_for_removal(const DeviceKey& device);

    // Nothing counts as progress again until a read succeeds, so that slow failures cannot add up.
    void note_failure() { failing_ = true; }

private:
    void note_progress();

    // One line for each fetch, however many of its values have news.
    void log(bool is_error, const DeviceKey& device, const std::string& name, std::string_view news);

    bool failing_ = false;
    bool has_spoken_ = false;
    cache::Progress* progress_ = nullptr;
};

template <class Value, class Ask>
Timed<Value> HostAccess::recall(Memo<Value>& memo, const DeviceKey& device, const std::string& name,
                                const Ask& ask) {
    const auto cell = memo.hold(device.index, name);
    const TimePoint began = environment.now();
    if (began < cell->expires &&
        cell->asked >= (cell->error ? progress_->invalidated : progress_->oldest_usable)) {
        progress_->expires = std::min(progress_->expires, cell->expires);
    } else {
        std::unique_ptr<const Error> error;
        try {
            cell->value = ask(cell->failures > 0);
        } catch (const Error& failure) {
            if (failure.is_removal()) {
                throw;
            }
            note_failure();
            check_for_removal(device);
            error = std::make_unique<const Error>(failure);
        }
        if ((error ? error->code() : 0) != (cell->error ? cell->error->code() : 0)) {
            log(error != nullptr, device, name, error ? error->what() : "readable again");
        }
        cell->error = std::move(error);
        cell->failures = cell->error ? cell->failures + 1 : 0;
        cell->asked = progress_->asked;
        cell->taken = environment.now();
        cell->expires = cell->taken + (cell->error ? cache::back_off(cell->failures, cell->taken - began)
                                                   : environment.settings.ttl);
    }
    if (cell->error) {
        progress_->has_logged = true;
        throw Error(*cell->error);
    }
    return {cell->value, cell->taken};
}

// The files of one directory of a device. Sysfs goes by name, which can pass to another device, so the
// directory is held open, from when it is first needed.
class DeviceFiles {
public:
    DeviceFiles(HostAccess& host, const DeviceKey& device, std::string directory)
        : host_(host), device_(device), directory_(std::move(directory)) {}

    Contents read(const std::string& name, HostAccess::Content content = HostAccess::Content::attribute);
    // Without the white space around it. Nothing if the file has no value.
    std::optional<std::string> word(const std::string& name);
    // Through the memo.
    Contents recall(const std::string& name);

    [[nodiscard]] std::string path_of(const std::string& name) const { return join_path(directory_, name); }

private:
    HostAccess& host_;
    const DeviceKey& device_;
    std::string directory_;
    FileTree::Reader reader_;
};

std::string port_path(PortNumber port, std::string_view name);

}  // namespace rdmafs
