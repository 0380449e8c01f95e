#include "mount-helpers/common/privileges.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "fs/host/procfs.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

void transfer(long system_call, CapabilitySets& sets) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    checked(syscall(system_call, &header, sets.data()), "changing capabilities");
}

// All that are ever kept are among the first 32.
void keep_only(std::uint32_t wanted) {
    constexpr unsigned word = 32;
    // Only a process with CAP_SETPCAP can shrink its bounding set; no_new_privs covers the others.
    for (unsigned long capability = 0; prctl(PR_CAPBSET_READ, capability, 0UL, 0UL, 0UL) >= 0; ++capability) {
        if (capability >= word || (wanted >> capability & 1U) == 0) {
            prctl(PR_CAPBSET_DROP, capability, 0UL, 0UL, 0UL);
        }
    }
    CapabilitySets sets{};
    transfer(SYS_capget, sets);
    const std::uint32_t kept = sets[0].permitted & wanted;
    sets = {{{.effective = kept, .permitted = kept}}};
    transfer(SYS_capset, sets);
    checked(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL), "setting no_new_privs");
}

}  // namespace

bool has_capability(unsigned capability) {
    CapabilitySets sets{};
    transfer(SYS_capget, sets);
    return (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

void drop_privileges_for(const Environment& environment) {
    const Host& host = environment.host;
    std::uint32_t wanted = 0;
    if (host.kind == Host::Kind::kernel && !environment.settings.read_only) {
        wanted |= CAP_TO_MASK(CAP_NET_ADMIN) | CAP_TO_MASK(CAP_SYS_PTRACE);
    }
    if (host.kind == Host::Kind::kernel && hides_processes(*host.proc)) {
        wanted |= CAP_TO_MASK(CAP_SYS_PTRACE);
    }
    if (host.kind == Host::Kind::saved) {
        wanted |= CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    }
    keep_only(wanted);
}

void drop_all_privileges() {
    keep_only(0);
}

}  // namespace rdmafs
