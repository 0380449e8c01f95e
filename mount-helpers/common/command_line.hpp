#pragma once

#include "mount-helpers/common/options.hpp"
#include "mount-helpers/common/program.hpp"

// The arguments of the programs that serve a tree. Each parser throws as parse_flags() does.
namespace rdmafs {

extern const Program rdmafs_program, mount_helper_program, run_command_program, save_program;

struct Invocation {
    MountOptions options;
    std::string mount_point;
    std::string source = "rdmafs";  // what findmnt shows
    bool foreground = false;
    bool verbose = false;
    bool check_only = false;
    std::optional<std::string> mount_namespace;
    std::optional<std::string> socket;  // through which a later rdmafs takes the mount over
    bool reload = false;                // we are that one
};

Invocation parse_rdmafs(const Arguments& arguments);

// As mount(8) calls a helper: SOURCE DIRECTORY [-sfnv] [-N NAMESPACE] [-o OPTIONS] [-t TYPE].
Invocation parse_mount_helper(const Arguments& arguments);

// `mount_point` is that of --from, if it is given.
struct TreeInvocation : Invocation {
    bool names_a_host = false;  // by --demo, --saved or -o
};

struct RunInvocation : TreeInvocation {
    Arguments command;
};

RunInvocation parse_rdmafs_run(const Arguments& arguments);

struct SaveInvocation : TreeInvocation {
    std::string file;
    bool no_owners = false;
    std::string period = "-24h..now";  // of the history to save
};

// The defaults without a mount. The hardware is asked each thing once, however long saving takes.
MountOptions options_for_saving();
SaveInvocation parse_rdmafs_save(const Arguments& arguments);

}  // namespace rdmafs
