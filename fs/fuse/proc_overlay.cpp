#include "fs/fuse/proc_overlay.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "formatters/parse.hpp"
#include "fs/fuse/libfuse.hpp"
#include "fs/host/directory_tree.hpp"
#include "fs/host/memory_tree.hpp"
#include "fs/host/procfs.hpp"
#include "fs/tree/paths.hpp"

namespace rdmafs::fuse {
namespace {

// A process's link has its pid above this; the few other names are numbered as they are met.
constexpr fuse_ino_t first_process = fuse_ino_t{1} << 32U;
constexpr double unchanging = 86400;

class Overlay {
public:
    explicit Overlay(std::vector<std::string> directories) : names_(std::move(directories)) {
        names_.insert(names_.end(), {real_proc_directory, tree::run_tree_directory});
        mount_points_ = names_.size();
        names_.emplace_back("rdma_cm");
    }

    static Overlay& of(fuse_req_t request) { return *static_cast<Overlay*>(fuse_req_userdata(request)); }

    void lookup(fuse_req_t request, fuse_ino_t parent, const std::string& name) {
        struct stat ignored {};
        const bool ours =
            name == real_proc_directory || name == tree::run_tree_directory || name == "rdma_cm";
        if (parent != FUSE_ROOT_ID || (!ours && lstat(("/proc/" + name).c_str(), &ignored) != 0)) {
            fuse_reply_err(request, ENOENT);
            return;
        }
        // The link of a process that has ended dangles, so a moment's caching shows no ghost.
        constexpr double briefly = 0.1;
        fuse_entry_param entry{};
        entry.ino = id_of(name);
        entry.attr = attributes(entry.ino);
        entry.attr_timeout = unchanging;
        entry.entry_timeout = entry.ino < first_process ? unchanging : briefly;
        fuse_reply_entry(request, &entry);
    }

    [[nodiscard]] struct stat attributes(fuse_ino_t id) const {
        struct stat status {};
        status.st_ino = id;
        status.st_mode = id <= FUSE_ROOT_ID + mount_points_ ? S_IFDIR | 0555 : S_IFLNK | 0777;
        status.st_nlink = 1;
        status.st_uid = geteuid();
        status.st_gid = getegid();
        return status;
    }

    [[nodiscard]] std::string target(fuse_req_t request, fuse_ino_t id) const {
        const std::string name =
            id < first_process ? names_.at(id - FUSE_ROOT_ID - 1) : std::to_string(id - first_process);
        if (name == "rdma_cm") {
            return join_path(tree::run_tree_directory, tree::cm_file);
        }
        if (name == "self" || name == "thread-self") {  // programs read these links to learn their ids
            const ThreadId caller{static_cast<std::uint32_t>(fuse_req_ctx(request)->pid)};
            if (const Processes found = find_processes(proc_, MemoryTree(), {caller}, ProcessDetail::pid);
                !found.empty()) {
                return std::to_string(raw(found.begin()->second.pid)) +
                       (name == "self" ? "" : "/task/" + std::to_string(raw(caller)));
            }
        }
        return join_path(real_proc_directory, name);
    }

    // An entry's offset is its id, so a listing resumes rightly however processes come and go.
    void list(fuse_req_t request, fuse_ino_t directory, std::size_t size, off_t after) {
        if (after == 0 || listing_.empty()) {
            listing_ = {{id_of("rdma_cm"), "rdma_cm"}};
            std::error_code failure;
            for (std::filesystem::directory_iterator entry("/proc", failure), end; entry != end;
                 entry.increment(failure)) {
                listing_.emplace(id_of(entry->path().filename()), entry->path().filename());
            }
        }
        std::vector<char> buffer(size);
        std::size_t used = 0;
        for (auto entry = listing_.upper_bound(static_cast<fuse_ino_t>(after));
             directory == FUSE_ROOT_ID && entry != listing_.end(); ++entry) {
            // No type: whoever takes only directories for processes must look through the link.
            struct stat status {};
            status.st_ino = entry->first;
            const std::size_t needed =
                fuse_add_direntry(request, buffer.data() + used, size - used, entry->second.c_str(), &status,
                                  static_cast<off_t>(entry->first));
            if (needed > size - used) {
                break;
            }
            used += needed;
        }
        fuse_reply_buf(request, buffer.data(), used);
    }

private:
    fuse_ino_t id_of(const std::string& name) {
        if (const auto pid = text::parse_number(name)) {
            return first_process + *pid;
        }
        const auto position = static_cast<fuse_ino_t>(std::ranges::find(names_, name) - names_.begin());
        if (position == names_.size()) {
            names_.push_back(name);
        }
        return FUSE_ROOT_ID + 1 + position;
    }

    DirectoryTree proc_{"/proc"};
    std::vector<std::string> names_;  // mount points first
    std::size_t mount_points_ = 0;
    std::map<fuse_ino_t, std::string> listing_;
};

}  // namespace

std::vector<std::string> proc_directories() {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        std::string name = entry.path().filename();
        std::error_code ignored;
        if (!text::parse_number(name) && std::filesystem::is_directory(entry.symlink_status(ignored))) {
            names.push_back(std::move(name));
        }
    }
    return names;
}

void serve_proc_overlay(UniqueFd connection, const std::vector<std::string>& directories) {
    fuse_lowlevel_ops operations{};
    operations.lookup = [](fuse_req_t request, fuse_ino_t parent, const char* name) {
        Overlay::of(request).lookup(request, parent, name);
    };
    operations.getattr = [](fuse_req_t request, fuse_ino_t id, fuse_file_info*) {
        const struct stat status = Overlay::of(request).attributes(id);
        fuse_reply_attr(request, &status, unchanging);
    };
    operations.readlink = [](fuse_req_t request, fuse_ino_t id) {
        fuse_reply_readlink(request, Overlay::of(request).target(request, id).c_str());
    };
    operations.readdir = [](fuse_req_t request, fuse_ino_t id, std::size_t size, off_t offset,
                            fuse_file_info*) { Overlay::of(request).list(request, id, size, offset); };
    Overlay overlay(directories);
    fuse_session_loop(adopt_connection(std::move(connection), operations, &overlay).get());
}

}  // namespace rdmafs::fuse
