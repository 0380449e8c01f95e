#include "mount-helpers/rdmafs/daemon.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <syslog.h>

#include <array>
#include <climits>
#include <filesystem>

#include "fs/fuse/connection.hpp"
#include "mount-helpers/common/background.hpp"
#include "mount-helpers/common/keeper.hpp"
#include "mount-helpers/common/privileges.hpp"
#include "mount-helpers/rdmafs/mount_point.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

std::vector<std::string> libfuse_options(const Invocation& invocation) {
    const MountOptions& options = invocation.options;
    std::vector<std::string> list{"subtype=rdmafs", "default_permissions",        "nosuid", "nodev",
                                  "noexec",         "fsname=" + invocation.source};
    if (options.is_read_only()) {
        list.emplace_back("ro");
    }
    if (is_open_to_others(options)) {
        list.emplace_back("allow_other");
    }
    list.insert(list.end(), options.selinux_contexts.begin(), options.selinux_contexts.end());
    return list;
}

// Only a few options can be refused, and only one who has the right to mount need look at them.
std::string cure_for_refusal(const MountOptions& options, const std::string& path) {
    const bool may_mount =
        has_capability(CAP_SYS_ADMIN) || (geteuid() != 0 && access(path.c_str(), W_OK) == 0);
    return may_mount && (options.allow_other || !options.selinux_contexts.empty())
               ? "check the mount options"
               : "it takes root with CAP_SYS_ADMIN, or fusermount3 and a directory of your own";
}

std::string announcement(const Host& host, const std::string& path) {
    return fmt::format("serving {} on {}", host.description, path);
}

// The kernel's flags stay as they were mounted, and the past and the node ids are those of one host.
Terms terms_of(const MountOptions& options, const std::string& path) {
    const auto flag = [](bool is_set) { return is_set ? "yes" : "no"; };
    return {{"the mount point", path},
            {"ro", flag(options.is_read_only())},
            {"allow_other", flag(is_open_to_others(options))},
            {"context=", fmt::format("{}", fmt::join(options.selinux_contexts, ","))},
            {"demo", flag(options.demo)},
            {"saved=", options.saved.value_or("")},
            {"sysfs=", options.sysfs},
            {"netns=", options.network_namespace.value_or("")},
            {"cgroup=", options.settings.cgroup.value_or("")}};
}

void log_to_standard_error(LogLevel /*level*/, const std::string& message) {
    tell_user("rdmafs", message);
}

// A mount, from the moment it is made or taken over until the keeper lets go of it.
class Mount {
public:
    Mount(const Invocation& invocation, std::string path, const Host& host)
        : environment_{host, settings_for(invocation.options, host)},
          path_(std::move(path)),
          succession_{.standard_error = invocation.foreground ? STDERR_FILENO : -1,
                      .terms = terms_of(invocation.options, path_)},
          is_ours_(!invocation.reload) {
        if (invocation.socket) {
            socket_path_ = std::filesystem::absolute(*invocation.socket);
        }
        if (is_ours_) {
            connection_ =
                fuse::mount(path_, libfuse_options(invocation), cure_for_refusal(invocation.options, path_));
        }
        identity_ = mounted_on(path_);
    }

    // Returns why it failed, if it did.
    std::optional<std::string> serve(Journal::Sink sink, const KeeperHooks& hooks) {
        History history(std::move(sink));
        std::optional<std::string> failure;
        try {
            if (!is_ours_) {
                take_over(history);
            } else if (socket_path_) {
                listener_ = listen_for_successors(*socket_path_);
            }
            succession_.listener = listener_.get();
            history.journal.log(LogLevel::notice, announcement(environment_.host, path_));
            const auto ready = [&] {
                if (predecessor_) {
                    predecessor_->relieve();
                    is_ours_ = true;
                }
                hooks.ready();
            };
            if (keep(connection_, environment_, history, {ready, hooks.in_server}, succession_) ==
                KeeperEnd::replaced) {
                is_ours_ = false;
            }
        } catch (const std::exception& error) {
            failure = (is_ours_ ? "" : "not reloaded: ") + std::string(error.what());
            history.journal.log(LogLevel::error, *failure);
        }
        unmount();
        return failure;
    }

    // Unless it has been unmounted, and something else has taken its place.
    void unmount() {
        if (is_ours_ && listener_) {
            unlink(socket_path_->c_str());
        }
        if (const auto occupant = mounted_on(path_);
            is_ours_ && occupant && identity_ && occupant->device == identity_->device && !is_severed()) {
            detach(path_);
        }
        connection_.reset();
    }

private:
    void take_over(History& history) {
        Predecessor& old = predecessor_.emplace(*socket_path_, succession_.terms);
        succession_.predecessor = &old;
        connection_ = std::move(old.holdings.connection);
        listener_ = std::move(old.holdings.listener);
        // The log goes on where it was, although the command that started us returns.
        if (const UniqueFd log = std::move(old.holdings.standard_error);
            log && succession_.standard_error < 0) {
            succession_.standard_error = checked(dup2(log.get(), STDERR_FILENO), "taking over the log");
            history.journal.sink = log_to_standard_error;
        }
        history.journal.inherit(old.legacy.journal);
        history.inherit(old.legacy.past, environment_.settings);
        history.journal.log(LogLevel::notice, fmt::format("reloading as version {}, with {}", RDMAFS_VERSION,
                                                          environment_.settings.description));
        for (const std::string& warning : environment_.host.warnings) {
            history.journal.log(LogLevel::error, warning);
        }
    }

    // After that, our device number may have passed to another mount.
    [[nodiscard]] bool is_severed() const {
        pollfd state{connection_.get(), 0, 0};
        return poll(&state, 1, 0) > 0 && !is_dead(path_);
    }

    Environment environment_;
    std::string path_;
    UniqueFd connection_;
    std::optional<MountedFilesystem> identity_;
    std::optional<std::string> socket_path_;
    UniqueFd listener_;
    std::optional<Predecessor> predecessor_;
    Succession succession_;
    bool is_ours_;  // to unmount
};

int serve_in_foreground(Mount& mount) {
    checked(chdir("/"), "changing to /");
    const auto ready = [] { notify_service_manager("READY=1"); };
    return mount.serve(log_to_standard_error, {ready}) ? EXIT_FAILURE : EXIT_SUCCESS;
}

// Returns in the caller's process, once the keeper has sent a NUL for "readable", or the reason why not.
void serve_in_background(Mount& mount, bool is_reload) {
    SocketPair verdict;
    const pid_t keeper = checked(fork(), "starting the keeper");
    if (keeper == 0) {
        const auto send = [&](const std::string& text) {
            [[maybe_unused]] const ssize_t sent = write(verdict.childs_end.get(), text.data(), text.size());
            verdict.childs_end.reset();
        };
        verdict.parents_end.reset();
        leave_the_caller();
        // systemd would kill, and not wait for, a main process that was not yet its child when it was named.
        if (is_reload) {
            become_orphan();
        }
        openlog("rdmafs", LOG_PID, LOG_DAEMON);
        const auto sink = [](LogLevel level, const std::string& message) {
            syslog(level == LogLevel::error ? LOG_ERR : LOG_NOTICE, "%s", message.c_str());
        };
        const auto failure = mount.serve(sink, {[&] { send({'\0'}); }, [&] { verdict.childs_end.reset(); }});
        send(failure.value_or(""));
        _exit(failure ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    verdict.childs_end.reset();
    std::array<char, std::size_t{2} * PATH_MAX> text{};
    const ssize_t length = read(verdict.parents_end.get(), text.data(), text.size() - 1);
    if (length <= 0 || text[0] != '\0') {
        waitpid(keeper, nullptr, 0);
        throw Error(EIO, length > 0
                             ? text.data()
                             : "the daemon ended before the tree was readable; run with -f to see why");
    }
}

// Where the working directory has an entry called rdmafs, mount(8) turns that source into a path, and then
// does not recognise the mount that `mount -a` has already made.
bool is_mistaken_for_path(const std::string& source) {
    std::error_code ignored;
    return source.starts_with('/') && source == std::filesystem::canonical("rdmafs", ignored);
}

int mount_and_serve(Invocation invocation, const HostOpener& open_its_host) {
    if (is_mistaken_for_path(invocation.source)) {
        invocation.source = "rdmafs";
        const std::string path = canonical_directory(invocation.mount_point);
        if (const auto occupant = mounted_on(path);
            !invocation.mount_namespace && occupant && occupant->is_rdmafs() && !is_dead(path)) {
            return EXIT_SUCCESS;
        }
    }
    require_enough_descriptors();
    std::optional<Host> opened;
    if (invocation.mount_namespace) {
        opened = open_its_host(invocation.options);  // pids are ours, so /proc must be ours too
        const UniqueFd target(checked(open(invocation.mount_namespace->c_str(), O_RDONLY | O_CLOEXEC),
                                      *invocation.mount_namespace));
        checked(setns(target.get(), CLONE_NEWNS), "entering the mount namespace");
    }
    const std::string path = invocation.check_only || invocation.reload
                                 ? canonical_directory(invocation.mount_point)
                                 : claim_mount_point(invocation.mount_point);
    const Host host = opened ? std::move(*opened) : open_its_host(invocation.options);
    if (invocation.check_only) {
        return EXIT_SUCCESS;
    }
    std::vector<std::string> notices = host.warnings;
    if (invocation.verbose || !host.is_this_machine) {
        notices.push_back(announcement(host, path));
    }

    block_stop_signals();  // from here on there is a mount to take down
    Mount mount(invocation, path, host);
    try {
        if (invocation.foreground) {
            return serve_in_foreground(mount);
        }
        serve_in_background(mount, invocation.reload);
    } catch (const std::exception&) {
        mount.unmount();
        throw;
    }
    for (const std::string& notice : notices) {
        tell_user("rdmafs", notice);
    }
    return EXIT_SUCCESS;
}

}  // namespace

int run_daemon(const std::string& program, const Arguments& arguments, const HostOpener& open_its_host) {
    const bool is_helper = last_component(program).starts_with("mount.");
    return run_program(is_helper ? mount_helper_program : rdmafs_program, [&] {
        return mount_and_serve(is_helper ? parse_mount_helper(arguments) : parse_rdmafs(arguments),
                               open_its_host);
    });
}

}  // namespace rdmafs
