#include "fs/host/saved/confinement.hpp"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <type_traits>

#include "fs/host/directory_tree.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// Under `unshare -r` there is no other user to become, but uid 0 is only another name for an ordinary one.
bool root_is_an_ordinary_user() {
    struct stat of_real_root {};
    return stat("/proc/version", &of_real_root) == 0 && of_real_root.st_uid != 0;
}

// Even without capabilities, root owns most of the machine's files.
void stop_being_root() {
    constexpr uid_t nobody = 65534;
    if (getuid() != 0 && geteuid() != 0) {
        return;
    }
    if ((setgroups(0, nullptr) != 0 || setresgid(nobody, nobody, nobody) != 0 ||
         setresuid(nobody, nobody, nobody) != 0) &&
        !root_is_an_ordinary_user()) {
        throw Error(EACCES,
                    "root parses no archive, and cannot become nobody here; allow CAP_SETUID and CAP_SETGID, "
                    "run as an ordinary user, or give it unpacked");
    }
}

}  // namespace

void confine_this_process(const std::vector<int>& kept) {
    for (const int fd : open_descriptors()) {
        if (std::ranges::count(kept, fd) == 0) {
            close(fd);
        }
    }
    checked(setsid(), "leaving the terminal");
    stop_being_root();
    const std::unique_ptr<std::remove_pointer_t<cap_t>, int (*)(void*)> none(cap_init(), cap_free);
    checked(cap_set_proc(none.get()), "giving up capabilities");
    checked(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL), "setting no_new_privs");
    // Other processes of the same user must not read the archive through this one.
    checked(prctl(PR_SET_DUMPABLE, 0UL, 0UL, 0UL, 0UL), "forbidding ptrace");
    const rlimit no_more{0, 0};
    checked(setrlimit(RLIMIT_NPROC, &no_more), "forbidding new processes");
    // Last, because a change of user clears it.
    checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "tying the parser to its parent");
}

}  // namespace rdmafs
