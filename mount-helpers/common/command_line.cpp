#include "mount-helpers/common/command_line.hpp"

#include <fmt/format.h>

#include <deque>
#include <utility>

namespace rdmafs {
namespace {

constexpr std::string_view rdmafs_help = R"(Usage: rdmafs [-f] [--demo[=DIR]] [-o OPTION,...] MOUNTPOINT

Shows the kernel's RDMA state as plain files. End it with umount or fusermount3 -u.

  -f              stay in the foreground, and log to standard error
  --demo          serve a simulated host
  --demo=DIR      serve a saved copy of /sys/class/infiniband
  -h, --help      show this text
  -V, --version   show the version

Options, after -o or in /etc/fstab:
  ttl=TIME        reuse a kernel answer for this long (250ms; 0: always ask)
  timeout=TIME    give up on a query that makes no progress (2s)
  watch=TIME      poll ports for the events file (off)
  include=GLOB    show only these devices; may be repeated
  exclude=GLOB    never query these devices; may be repeated
  sysfs=DIR       where sysfs is mounted (/sys)
  strict          fail a table that lacks a device's rows
  show_owners     name processes even where /proc has hidepid
  allow_other     let others read an ordinary user's mount
  demo[=DIR]      the same as --demo
  ro              refuse every write

See rdmafs(8) for the command and rdmafs(5) for the files.
)";

constexpr std::string_view mount_helper_help = R"(Usage: mount -t rdmafs [-o OPTION,...] rdmafs MOUNTPOINT

mount(8) calls this helper as: mount.rdmafs SOURCE MOUNTPOINT [FLAG...]

  -f              check everything, but mount nothing
  -s              ignore unknown options
  -v              say what was mounted
  -r, -w          the same as -o ro and -o rw
  -N NAMESPACE    mount in another mount namespace
  -o OPTION,...   see rdmafs --help
)";

constexpr std::string_view rdmafs_run_help =
    R"(Usage: rdmafs-run [--from MOUNTPOINT | --demo[=DIR]] [-o OPTION,...] [--] COMMAND...

Runs a command where /proc/rdma_cm exists and /sys/class/infiniband is served by rdmafs.

  --from MOUNTPOINT   use this rdmafs mount, instead of making a private one
  --demo              use a simulated host
  --demo=DIR          use a saved copy of /sys/class/infiniband
  -o OPTION,...       options for the private mount; see rdmafs --help
  -h, --help          show this text
  -V, --version       show the version

The exit status is the command's; or 125 if rdmafs-run failed, 126 if the command
cannot be run, 127 if it was not found. See rdmafs-run(1).
)";

struct Program {
    std::string_view name;
    std::string_view help;
};

constexpr Program rdmafs_program{"rdmafs", rdmafs_help};
constexpr Program mount_helper_program{"rdmafs", mount_helper_help};
constexpr Program run_program{"rdmafs-run", rdmafs_run_help};

// Hands out flags one at a time: "-fo x", "-f -ox" and "-f -o x" are all the same.
class Scanner {
public:
    enum class Operands { anywhere, end_the_flags };

    Scanner(const Arguments& arguments, Operands order)
        : rest_(arguments.begin(), arguments.end()), order_(order) {}

    // "-f" or "--demo"; nothing when only operands are left.
    std::optional<std::string> next_flag() {
        if (attached_ && flag_.starts_with("--")) {
            throw UsageError(fmt::format("{} takes no value; leave it out", flag_));
        }
        if (attached_) {
            rest_.push_front('-' + *std::exchange(attached_, std::nullopt));
        }
        while (!rest_.empty()) {
            const std::string word = take();
            if (word.size() > 1 && word[0] == '-' && word != "--") {
                const std::size_t end = word[1] == '-' ? word.find('=') : 2;
                if (end < word.size()) {
                    attached_ = word.substr(word[1] == '-' ? end + 1 : end);
                }
                return flag_ = word.substr(0, end);
            }
            if (word != "--") {
                operands.push_back(word);
            }
            while (!rest_.empty() && (word == "--" || order_ == Operands::end_the_flags)) {
                operands.push_back(take());
            }
        }
        return std::nullopt;
    }

    std::optional<std::string> attached_value() { return std::exchange(attached_, std::nullopt); }

    std::string value() {
        if (!attached_ && rest_.empty()) {
            throw UsageError(fmt::format("{} needs a value after it; see --help", flag_));
        }
        return attached_ ? attached_value().value_or("") : take();
    }

    [[noreturn]] void reject_flag() const {
        throw UsageError(fmt::format("unknown flag {}; see --help", flag_));
    }

    Arguments operands;

private:
    std::string take() {
        std::string word = std::move(rest_.front());
        rest_.pop_front();
        return word;
    }

    std::deque<std::string> rest_;
    Operands order_;
    std::string flag_;
    std::optional<std::string> attached_;
};

void take_common_flag(const Program& program, const std::string& flag, Scanner& scanner,
                      Invocation& invocation) {
    if (flag == "-h" || flag == "--help") {
        invocation.printout = program.help;
    } else if (flag == "-V" || flag == "--version") {
        invocation.printout = fmt::format("{} {}\n", program.name, RDMAFS_VERSION);
    } else if (flag == "-o") {
        invocation.options.parse(scanner.value());
    } else if (flag == "--demo") {
        const auto directory = scanner.attached_value();
        if (directory == "") {
            throw UsageError("--demo= names no directory; give one, or write just --demo");
        }
        invocation.options.demo = directory.value_or("");
    } else {
        scanner.reject_flag();
    }
}

}  // namespace

Invocation parse_rdmafs(const Arguments& arguments) {
    Invocation invocation;
    Scanner scanner(arguments, Scanner::Operands::anywhere);
    while (const auto flag = scanner.next_flag()) {
        if (flag == "-f") {
            invocation.foreground = true;
        } else {
            take_common_flag(rdmafs_program, *flag, scanner, invocation);
        }
    }
    if (invocation.printout) {
        return invocation;
    }
    if (scanner.operands.size() != 1) {
        throw UsageError(
            scanner.operands.empty()
                ? "no mount point is given; try `rdmafs /mnt/rdma`, or see --help"
                : "more than one mount point is given; give one, and a saved tree as --demo=DIR");
    }
    invocation.mount_point = scanner.operands.front();
    return invocation;
}

Invocation parse_mount_helper(const Arguments& arguments) {
    Invocation invocation;
    Scanner scanner(arguments, Scanner::Operands::anywhere);
    auto unknown = MountOptions::Unknown::refused;
    Arguments lists;  // parsed last, because -s may follow
    while (const auto flag = scanner.next_flag()) {
        if (flag == "-o") {
            lists.push_back(scanner.value());
        } else if (flag == "-r" || flag == "-w") {
            lists.emplace_back(flag == "-r" ? "ro" : "rw");
        } else if (flag == "-s") {
            unknown = MountOptions::Unknown::ignored;
        } else if (flag == "-f") {
            invocation.check_only = true;
        } else if (flag == "-v") {
            invocation.verbose = true;
        } else if (flag == "-N") {
            invocation.mount_namespace = scanner.value();
        } else if (flag == "-t") {
            scanner.value();
        } else if (flag != "-n") {  // there is no mtab to leave alone
            take_common_flag(mount_helper_program, *flag, scanner, invocation);
        }
    }
    if (invocation.printout) {
        return invocation;
    }
    for (const std::string& list : lists) {
        invocation.options.parse(list, unknown);
    }
    if (scanner.operands.size() != 2) {
        throw UsageError("a source and a mount point are needed; try `mount -t rdmafs rdmafs /mnt/rdma`");
    }
    invocation.source = scanner.operands[0];
    invocation.mount_point = scanner.operands[1];
    return invocation;
}

RunInvocation parse_rdmafs_run(const Arguments& arguments) {
    RunInvocation invocation;
    Scanner scanner(arguments, Scanner::Operands::end_the_flags);
    bool from = false;
    bool private_mount = false;
    while (const auto flag = scanner.next_flag()) {
        if (flag == "--from") {
            from = true;
            invocation.mount_point = scanner.value();
        } else {
            private_mount |= flag == "-o" || flag == "--demo";
            take_common_flag(run_program, *flag, scanner, invocation);
        }
    }
    invocation.command = scanner.operands;
    if (from && (private_mount || invocation.mount_point.empty())) {
        throw UsageError("--from takes a mount point, and goes with neither --demo nor -o; see --help");
    }
    if (invocation.command.empty() && !invocation.printout) {
        throw UsageError("no command is given; try `rdmafs-run cat /proc/rdma_cm`, or see --help");
    }
    return invocation;
}

}  // namespace rdmafs
