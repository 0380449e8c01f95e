#include <fcntl.h>
#include <unistd.h>

#include "mount-helpers/common/background.hpp"
#include "mount-helpers/rdmafs-run/run_namespace.hpp"
#include "netlink/posix/error.hpp"

namespace {

// As env(1) has them.
constexpr int cannot_run = 126;
constexpr int not_found = 127;

// The command takes our place, so its signals, streams and exit status need no passing on.
int become(rdmafs::Arguments command) {
    const std::vector<char*> words = rdmafs::as_argv(command);
    execvp(words[0], words.data());
    const auto error = rdmafs::Error::system(errno, command[0]);
    rdmafs::tell_user("rdmafs-run", error.what());
    return error.code() == ENOENT ? not_found : cannot_run;
}

}  // namespace

int main(int argc, char** argv) {
    using namespace rdmafs;
    fill_standard_streams(O_CLOEXEC);
    return run_program(run_command_program, [&] {
        const RunInvocation invocation = parse_rdmafs_run(arguments_of(argc, argv));
        enter_rdma_namespace(invocation);
        return become(invocation.command);
    });
}
