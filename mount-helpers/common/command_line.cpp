#include "mount-helpers/common/command_line.hpp"

#include <fmt/format.h>

#include <utility>

#include "formatters/escape.hpp"
#include "formatters/parse.hpp"
#include "formatters/when.hpp"

namespace rdmafs {
namespace {

constexpr std::string_view rdmafs_help =
    R"(Usage: rdmafs [-f] [--demo | --saved=PATH] [-o OPTION,...] MOUNTPOINT

Shows the kernel's RDMA state as plain files. End it with umount or fusermount3 -u.

  -f              stay in the foreground, and log to standard error
  --demo          serve a simulated host
  --saved=PATH    serve a capture, or a saved sysfs tree; a folder or an archive
  --socket=PATH   listen there, so that the mount can be reloaded
  --reload        with --socket: take that mount over, with this program and these options
  -h, --help      show this text
  -V, --version   show the version

Options, after -o or in /etc/fstab:
  ttl=TIME        reuse a kernel answer for this long (250ms; 0: always ask)
  timeout=TIME    give up on a query that makes no progress (2s)
  watch=TIME      how often to look at the node when nobody reads (10s; or off)
  expect=N[xGBPS] find fault with fewer active ports than this; may be repeated
  ignore=CHECK[@DEV|@DEV/PORT|@PCI]
                  make such findings notes; globs; may be repeated
  window=TIME     how far back a rise of an error counter counts (10m)
  history=DIR     where the past is kept (/var/lib/rdmafs for root; or off)
  keep=TIME       how long it is kept (30d)
  keep_size=SIZE  how much room it may take (100M)
  include=GLOB    show only these devices; may be repeated
  exclude=GLOB    never query these devices; may be repeated
  cgroup=PATH     show only what this cgroup owns, read-only
  netns=PATH      show the devices of this network namespace
  sysfs=DIR       where sysfs is mounted (/sys)
  strict          fail a table that lacks a device's rows
  show_owners     name processes even where /proc has hidepid
  allow_other     let others read a saved tree, or an ordinary user's mount
  demo            the same as --demo
  saved=PATH      the same as --saved
  ro              refuse every write

See rdmafs(8) for the command and rdmafs(5) for the files.
)";

constexpr std::string_view mount_helper_help = R"(Usage: mount -t rdmafs [-o OPTION,...] /rdmafs MOUNTPOINT

mount(8) calls this helper as: mount.rdmafs SOURCE MOUNTPOINT [FLAG...]

  -f              check everything, but mount nothing
  -s              ignore unknown options
  -v              say what was mounted
  -r, -w          the same as -o ro and -o rw
  -N NAMESPACE    mount in another mount namespace
  -o OPTION,...   see rdmafs --help
)";

constexpr std::string_view rdmafs_run_help =
    R"(Usage: rdmafs-run [--from MOUNTPOINT | --demo | --saved=PATH] [-o OPTION,...] [--] COMMAND...

Runs a command where /proc/rdma_cm exists and /sys/class/infiniband is served by rdmafs.

  --from MOUNTPOINT   use this rdmafs mount, instead of making a private one
  --demo              use a simulated host
  --saved=PATH        use a capture, or a saved sysfs tree
  -o OPTION,...       options for the private mount; see rdmafs --help
  -h, --help          show this text
  -V, --version       show the version

The exit status is the command's; or 125 if rdmafs-run failed, 126 if the command
cannot be run, 127 if it was not found. See rdmafs-run(1).
)";

constexpr std::string_view rdmafs_save_help =
    R"(Usage: rdmafs-save [--from MOUNTPOINT] [--since=WHEN] [--no-owners] FILE

Saves this node's RDMA state as one .tar.gz of plain files. FILE may be - for standard output.
Open it anywhere with tar, or with rdmafs --saved=FILE MOUNTPOINT.

  --from MOUNTPOINT   save this mount, instead of the one that is found running
  --since=WHEN        how much history to save, as in -2h or 02:00 (-24h)
  --no-owners         leave out pids, command names, uids and cgroups
  --demo              save a simulated host
  --saved=PATH        save again what is in a capture, or in a saved sysfs tree
  -o OPTION,...       use no mount, but read with these options; see rdmafs --help
  -h, --help          show this text
  -V, --version       show the version

See rdmafs-save(1) for what a capture reveals.
)";

using enum Flag::Value;

// With the flags that name a host. Returns the operands.
Arguments scan(const Program& program, const Arguments& arguments, MountOptions& options,
               std::vector<Flag> flags) {
    const auto take_demo = [&](const char* value) {
        if (value != nullptr) {
            throw UsageError(fmt::format("--demo takes no value; for a saved tree, write --saved={}",
                                         *value != '\0' ? value : "PATH"));
        }
        options.demo = true;
    };
    const auto take_saved = [&](const char* value) {
        if (*value == '\0') {
            throw UsageError("--saved= names nothing; give a capture or a saved tree");
        }
        options.set_saved(value);
    };
    flags.insert(flags.end(), {{"demo", optional, take_demo}, {"saved", required, take_saved}});
    return parse_flags(program, arguments, std::move(flags));
}

// For a program that takes either a mount or the options to make its own.
Arguments scan_for_tree(const Program& program, const Arguments& arguments, TreeInvocation& invocation,
                        std::vector<Flag> flags = {}) {
    bool from = false;
    const auto take_from = [&](const char* value) {
        if (std::exchange(from, true) && invocation.mount_point != value) {
            throw UsageError("--from is given for two mounts; give one at a time");
        }
        invocation.mount_point = value;
    };
    const auto take_options = [&](const char* list) {
        invocation.names_a_host = true;
        invocation.options.parse(list);
    };
    flags.insert(flags.end(), {{"from", required, take_from}, {"o", required, take_options}});
    Arguments operands = scan(program, arguments, invocation.options, std::move(flags));
    invocation.names_a_host |= invocation.options.demo || invocation.options.saved;
    if (from && (invocation.names_a_host || invocation.mount_point.empty())) {
        throw UsageError(
            "--from takes a mount point, and goes with neither --demo, --saved nor -o; see --help");
    }
    return operands;
}

// As a directory of history/ is called. A job's name begins with that of its scheduler.
std::string period_since(std::string_view value) {
    const std::string when(text::trimmed(value));
    const auto times = text::parse_when(when, std::chrono::system_clock::now());
    const std::size_t colon = when.find(':');
    const bool is_job = colon != std::string::npos && colon > 0 && colon + 1 < when.size() &&
                        when.find_first_of("0123456789-@ ") > colon;
    if (times ? times->from > std::chrono::system_clock::now() : !is_job) {
        throw UsageError(
            fmt::format("--since={} is no time in the past, and no job; write it like -2h, 02:10, "
                        "2026-12-30T02:10 or slurm:4242",
                        when));
    }
    return !times ? text::file_name(when) : times->to ? when : when + "..now";
}

}  // namespace

const Program rdmafs_program{"rdmafs", rdmafs_help};
const Program mount_helper_program{"mount.rdmafs", mount_helper_help, 1, 32};
// As env(1) has them.
const Program run_command_program{"rdmafs-run", rdmafs_run_help, 125, 125, true};
const Program save_program{"rdmafs-save", rdmafs_save_help};

Invocation parse_rdmafs(const Arguments& arguments) {
    Invocation invocation;
    const Arguments operands =
        scan(rdmafs_program, arguments, invocation.options,
             {{"o", required, [&](const char* list) { invocation.options.parse(list); }},
              {"socket", required, [&](const char* path) { invocation.socket = path; }},
              switch_flag("reload", invocation.reload),
              switch_flag("f", invocation.foreground)});
    if (invocation.socket ? invocation.socket->empty() : invocation.reload) {
        throw UsageError(
            "no socket is named; a mount is reloaded through the --socket=PATH that it was made with");
    }
    if (invocation.reload && invocation.options.saved) {
        throw UsageError("a saved tree takes a new mount, so restart rdmafs");
    }
    if (operands.size() != 1) {
        throw UsageError(
            operands.empty()
                ? "no mount point is given; try `rdmafs /mnt/rdma`, or see --help"
                : "more than one mount point is given; give one, and a saved tree as --saved=PATH");
    }
    invocation.mount_point = operands.front();
    return invocation;
}

Invocation parse_mount_helper(const Arguments& arguments) {
    Invocation invocation;
    bool is_sloppy = false;
    Arguments lists;                         // parsed last, because -s may follow
    const auto ignore = [](const char*) {};  // there is one type, and no mtab to leave alone
    const Arguments operands =
        scan({"rdmafs", mount_helper_help}, arguments, invocation.options,
             {{"o", required, [&](const char* list) { lists.emplace_back(list); }},
              {"r", none, [&](const char*) { lists.emplace_back("ro"); }},
              {"w", none, [&](const char*) { lists.emplace_back("rw"); }},
              {"N", required, [&](const char* path) { invocation.mount_namespace = path; }},
              {"t", required, ignore},
              {"n", none, ignore},
              switch_flag("s", is_sloppy),
              switch_flag("f", invocation.check_only),
              switch_flag("v", invocation.verbose)});
    for (const std::string& list : lists) {
        invocation.options.parse(list,
                                 is_sloppy ? MountOptions::Unknown::ignored : MountOptions::Unknown::refused);
    }
    if (operands.size() != 2) {
        throw UsageError("a source and a mount point are needed; try `mount -t rdmafs /rdmafs /mnt/rdma`");
    }
    invocation.source = operands[0];
    invocation.mount_point = operands[1];
    return invocation;
}

RunInvocation parse_rdmafs_run(const Arguments& arguments) {
    RunInvocation invocation;
    invocation.options.settings.is_brief = true;
    invocation.command = scan_for_tree(run_command_program, arguments, invocation);
    if (invocation.command.empty()) {
        throw UsageError("no command is given; try `rdmafs-run cat /proc/rdma_cm`, or see --help");
    }
    return invocation;
}

MountOptions options_for_saving() {
    MountOptions options;
    options.settings.ttl = std::chrono::minutes(1);
    options.settings.is_brief = options.is_for_saving = true;
    return options;
}

SaveInvocation parse_rdmafs_save(const Arguments& arguments) {
    SaveInvocation invocation;
    invocation.options = options_for_saving();
    const Arguments operands = scan_for_tree(
        save_program, arguments, invocation,
        {switch_flag("no-owners", invocation.no_owners),
         {"since", required, [&](const char* when) { invocation.period = period_since(when); }}});
    if (operands.size() != 1 || operands.front().empty()) {
        throw UsageError(operands.size() > 1
                             ? "more than one file is given; give one, and a mount as --from MOUNTPOINT"
                             : "no file is given; try `rdmafs-save node.tar.gz`, or see --help");
    }
    invocation.file = operands.front();
    return invocation;
}

}  // namespace rdmafs
