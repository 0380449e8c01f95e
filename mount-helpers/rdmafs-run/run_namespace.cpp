#include "mount-helpers/rdmafs-run/run_namespace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>

#include "fs/fuse/connection.hpp"
#include "fs/fuse/proc_overlay.hpp"
#include "fs/tree/paths.hpp"
#include "mount-helpers/common/background.hpp"
#include "mount-helpers/common/keeper.hpp"
#include "mount-helpers/common/open_host.hpp"
#include "mount-helpers/common/privileges.hpp"
#include "mount-helpers/rdmafs-run/saved_classes.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr unsigned long inert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

void write_file(const char* path, const std::string& text) {
    const UniqueFd file(checked(open(path, O_WRONLY | O_CLOEXEC), path));
    checked(write(file.get(), text.data(), text.size()), path);
}

// The ids map to themselves, and the capabilities that come with it end at exec.
void enter_user_namespace() {
    const std::string user = fmt::format("{0} {0} 1", geteuid());
    const std::string group = fmt::format("{0} {0} 1", getegid());
    if (unshare(CLONE_NEWUSER) != 0) {
        throw Error::system(errno, "cannot create a user namespace")
            .followed_by("; run as root, or allow unprivileged user namespaces");
    }
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
}

std::string path_of(const UniqueFd& fd) {
    return fmt::format("/proc/self/fd/{}", fd.get());
}

void bind_tree(const std::string& from, const std::string& to) {
    checked(mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "binding on " + to);
}

// A FUSE server that is started now, in the caller's mount namespace, and mounted later, in ours.
class Server {
public:
    // `earlier` is a server whose descriptors this one must not keep open.
    Server(const std::function<void(UniqueFd)>& serve, Server* earlier) : connection_(fuse::open_device()) {
        const pid_t middle = checked(fork(), "starting a server");
        if (middle == 0) {
            if (fork() != 0) {
                _exit(EXIT_SUCCESS);
            }
            if (earlier != nullptr) {
                earlier->let_go();
            }
            _exit(run(serve));
        }
        waitpid(middle, nullptr, 0);
    }

    void mount_on(const std::string& path, const char* type, unsigned long flags) {
        const std::string options =
            fmt::format("fd={},rootmode=40000,user_id={},group_id={},allow_other,default_permissions",
                        connection_.get(), geteuid(), getegid());
        checked(mount("rdmafs", path.c_str(), type, inert | flags, options.c_str()), "mounting FUSE");
        checked(write(mounted_.parents_end.get(), "m", 1), "starting a server");
        let_go();
    }

private:
    int run(const std::function<void(UniqueFd)>& serve) {
        try {
            mounted_.parents_end.reset();
            leave_the_caller();
            if (char signal = 0; read(mounted_.childs_end.get(), &signal, 1) == 1) {
                serve(std::move(connection_));
            }
            return EXIT_SUCCESS;
        } catch (const std::exception&) {
            return EXIT_FAILURE;  // which aborts the connection, so its users get an error
        }
    }

    void let_go() {
        connection_.reset();
        mounted_.parents_end.reset();
    }

    UniqueFd connection_;
    SocketPair mounted_;
};

UniqueFd open_existing_tree(const std::string& mount_point) {
    UniqueFd tree(open(mount_point.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!tree ||
        uninterrupted([&] { return faccessat(tree.get(), tree::run_class_directory, F_OK, 0); }) != 0) {
        throw Error(ENOENT,
                    fmt::format("{0} is not a working rdmafs mount; run `rdmafs {0}`, or leave out --from",
                                mount_point));
    }
    return tree;
}

// Sysfs takes no new directories, so the parent is rebuilt in a tmpfs.
void make_directory_in_sysfs(const std::string& path) {
    if (std::filesystem::exists(path)) {
        return;
    }
    const std::string parent(parent_path(path));
    make_directory_in_sysfs(parent);
    const UniqueFd before(checked(open(parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), parent));
    std::vector<std::filesystem::path> names;
    for (const auto& entry : std::filesystem::directory_iterator(parent)) {
        if (entry.is_directory()) {
            names.push_back(entry.path());
        }
    }
    checked(mount("rdmafs", parent.c_str(), "tmpfs", inert, "mode=755"), "mounting over " + parent);
    for (const std::filesystem::path& name : names) {
        checked(mkdir(name.c_str(), 0755), name.string());
        bind_tree(join_path(path_of(before), name.filename().string()), name);
    }
    checked(mkdir(path.c_str(), 0755), path);
}

void replace_in_sysfs(const SysfsLinks& directories) {
    for (const auto& [directory, links] : directories) {
        const std::string path = join_path("/sys", directory);
        if (links.empty() && !std::filesystem::exists(path)) {
            continue;
        }
        make_directory_in_sysfs(path);
        checked(mount("rdmafs", path.c_str(), "tmpfs", inert, "mode=755"), "mounting over " + path);
        for (const auto& [name, target] : links) {
            checked(symlink(target.c_str(), join_path(path, name).c_str()), join_path(path, name));
        }
    }
}

// Ubuntu's default since 24.04. A user namespace can be made, but its capabilities are denied.
bool apparmor_restricts_user_namespaces() {
    return std::ifstream("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").get() == '1';
}

// Without a host, the tree is the one at the invocation's mount point.
void build_namespace(const RunInvocation& invocation, const std::optional<Host>& host) {
    const MountOptions& options = invocation.options;
    const std::vector<std::string> directories = fuse::proc_directories();
    const auto serve_proc = [&](UniqueFd connection) {
        drop_all_privileges();
        fuse::serve_proc_overlay(std::move(connection), directories);
    };
    const auto serve_tree = [&](const UniqueFd& connection) {
        Environment environment{*host, settings_for(options, *host)};
        History history;
        keep(connection, environment, history, {[] {}});
    };
    Server proc(serve_proc, nullptr);
    std::optional<Server> private_tree;
    if (host) {
        private_tree.emplace(serve_tree, &proc);
    }

    checked(unshare(CLONE_NEWNS), "creating a mount namespace");
    checked(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keeping our mounts from the host");
    const UniqueFd existing_tree = host ? UniqueFd() : open_existing_tree(invocation.mount_point);
    make_directory_in_sysfs("/sys/class/infiniband");

    // The new /proc is put together elsewhere, since the old one is one of its parts.
    const std::string staging = "/sys/class";
    const std::string tree = join_path(staging, tree::run_tree_directory);
    proc.mount_on(staging, "fuse.rdmafs-proc", 0);
    bind_tree("/proc", join_path(staging, fuse::real_proc_directory));
    for (const std::string& directory : directories) {
        bind_tree(join_path("/proc", directory), join_path(staging, directory));
    }
    if (private_tree) {
        private_tree->mount_on(tree, "fuse.rdmafs", options.is_read_only() ? MS_RDONLY : 0);
    } else {
        bind_tree(path_of(existing_tree), tree);
    }
    checked(mount(staging.c_str(), "/proc", nullptr, MS_MOVE, nullptr), "mounting over /proc");
    const std::string mounted = join_path("/proc", tree::run_tree_directory);
    if (std::filesystem::exists(join_path(mounted, tree::run_saved_directory))) {
        replace_in_sysfs(links_to_saved_host(mounted));
    } else {
        bind_tree(join_path(mounted, tree::run_class_directory), "/sys/class/infiniband");
    }
}

}  // namespace

void enter_rdma_namespace(const RunInvocation& invocation) {
    require_enough_descriptors();
    std::optional<Host> host;
    if (invocation.mount_point.empty()) {
        host = open_host(invocation.options);
    }
    fuse::open_device();  // first, so that a refusal of it is not blamed on AppArmor
    const bool privileged = has_capability(CAP_SYS_ADMIN);
    try {
        if (!privileged) {
            enter_user_namespace();
        }
        build_namespace(invocation, host);
    } catch (const Error& error) {
        if (privileged || (error.code() != EPERM && error.code() != EACCES) ||
            !apparmor_restricts_user_namespaces()) {
            throw;
        }
        throw Error(
            error.code(),
            fmt::format(
                "AppArmor restricts unprivileged user namespaces ({}); run as root, or have root give "
                "rdmafs-run a profile with `userns,` or do `sysctl "
                "kernel.apparmor_restrict_unprivileged_userns=0`",
                error.what()));
    }
}

}  // namespace rdmafs
