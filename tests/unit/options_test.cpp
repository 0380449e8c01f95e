#include <filesystem>

#include "mount-helpers/common/command_line.hpp"
#include "mount-helpers/common/option_values.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

MountOptions parsed(const std::string& list) {
    MountOptions options;
    options.parse(list);
    return options;
}

template <class Parse, class Input>
void check_refused(const Parse& parse, const Input& input, const std::string& complaint) {
    std::string message = "accepted";
    try {
        parse(input);
    } catch (const UsageError& error) {
        message = error.what();
    }
    CAPTURE(input, message, complaint);
    CHECK(contains(message, complaint));
}

TEST_CASE("durations are taken as people type them", "[options]") {
    const std::vector<std::pair<std::string, Duration>> durations{
        {"250ms", 250ms}, {"0.25s", 250ms}, {".25", 250ms},     {"1", 1s},          {"2S", 2s},
        {"1m", 60s},      {"1.5min", 90s},  {"0", 0s},          {"10 MS", 10ms},    {"7us", 7us},
        {"0.29", 290ms},  {"24h", 86400s},  {"2 Hours", 7200s}, {"90seconds", 90s},
    };
    for (const auto& duration : durations) {
        CAPTURE(duration.first);
        CHECK(parse_duration("ttl", duration.first) == duration.second);
    }
}

TEST_CASE("a negative, absurd or malformed duration is refused", "[options]") {
    check_refused(parsed, "ttl=-1", "ttl=-1 is negative");
    for (const std::string text : {"86401", "25h", "99999999999999999999999"}) {
        check_refused(parsed, "timeout=" + text, "timeout=" + text + " is too long");
    }
    for (const std::string text :
         {"soon", ".", "s", "1.2.3", "1e3", "nan", "inf", "0x10", "1y", "1s2", "1 2"}) {
        check_refused(parsed, "ttl=" + text, "ttl=" + text + " is not a duration");
    }
    check_refused(parsed, "timeout=0", "too short");
    check_refused(parsed, "watch=1us", "too short");
}

TEST_CASE("options have their defaults, and a later one overrides an earlier", "[options]") {
    CHECK(parsed("").describe() == "rw,ttl=250ms,timeout=2s,watch=10s,sysfs=/sys");
    const MountOptions options = parsed("ttl=5,ro,,TTL = 0, timeout=1m,watch=2,sysfs=/Host/sys,show_owners");
    CHECK(options.settings.ttl == 0s);
    CHECK(options.settings.timeout == 60s);
    CHECK(options.settings.watch == Duration(2s));
    CHECK(options.settings.read_only);
    CHECK(options.settings.show_owners);
    CHECK(options.sysfs == "/Host/sys");
    CHECK_FALSE(parsed("ro,rw").settings.read_only);
    CHECK_FALSE(parsed("watch=1,watch=off").settings.watch.has_value());
    CHECK_FALSE(parsed("watch=1,watch=0").settings.watch.has_value());
}

TEST_CASE("a relative path is taken from where the program was started", "[options]") {
    const std::string here = std::filesystem::current_path() / "here";
    const MountOptions options = parsed("sysfs=here,netns=here,history=here");
    CHECK(options.sysfs == here);
    CHECK(options.network_namespace == here);
    CHECK(options.settings.history == here);
}

TEST_CASE("the options in force can be given again", "[options]") {
    const std::string list =
        R"(ro,ttl=1500us,timeout=90s,watch=10ms,saved="/a,b",include=x*,exclude="[,]",show_owners,allow_other,strict)";
    CHECK(parsed(list).describe() == list);
    CHECK(parsed(list).saved == "/a,b");
}

TEST_CASE("include and exclude are globs, and exclude wins", "[options]") {
    const Settings settings = parsed("include=mlx5_*,include=rxe?,exclude=*_bond_*").settings;
    CHECK(settings.admits("mlx5_0"));
    CHECK(settings.admits("rxe0"));
    CHECK_FALSE(settings.admits("rxe10"));
    CHECK_FALSE(settings.admits("mlx5_bond_0"));
    CHECK_FALSE(parsed("exclude=x*").settings.admits("x/y"));
    CHECK(parsed("exclude=x*").settings.admits("y"));
    CHECK(parsed("include=hca[1]").settings.admits("hca[1]"));
}

TEST_CASE("generic mount options change nothing", "[options]") {
    CHECK(parsed("defaults,nofail,noauto,_netdev,user,user=me,nosuid,x-systemd.after=a.service,X-mount.mkdir")
              .describe() == parsed("").describe());
    CHECK(parsed(R"(context="u:r:t:s0:c1,c2")").selinux_contexts == Strings{R"(context="u:r:t:s0:c1,c2")"});
}

TEST_CASE("a mistyped option is named with the nearest valid one", "[options]") {
    const std::vector<std::pair<std::string, std::string>> slips{
        {"tll=1", "ttl="},
        {"timout=1", "timeout="},
        {"exlcude=a", "exclude="},
        {"inclde=a", "include="},
        {"nofial", "nofail"},
        {"show-owners", "show_owners"},
        {"netdev", "_netdev"},
        {"default", "defaults"},
        {"wacth=1", "watch="},
        {"allowother", "allow_other"},
        {"tlt=1", "ttl="},
        {"or", "ro"},
        {"read-only", "ro"},
        {"contxt=a", "context="},
        {"x_systemd.automount", "x-systemd.automount"},
        {"timout", "timeout="},
    };
    for (const auto& [typed, meant] : slips) {
        check_refused(parsed, "ro," + typed, '"' + typed + '"');
        check_refused(parsed, "ro," + typed, "did you mean \"" + meant + '"');
    }
}

TEST_CASE("an option that resembles none gets no suggestion", "[options]") {
    for (const char* typed : {"debug", "uid=0", "ttl=0,25"}) {
        check_refused(parsed, typed, "\"; see rdmafs --help");
    }
}

TEST_CASE("a malformed option is refused with the cure", "[options]") {
    check_refused(parsed, "ttl", "write ttl=");
    check_refused(parsed, "sysfs=", "write sysfs=");
    check_refused(parsed, "context", "write context=");
    check_refused(parsed, "nosymfollow", "leave it out");
    check_refused(parsed, "ro=0", "takes no value");
    check_refused(parsed, "include=\"a", "unclosed quote");
    check_refused(parsed, "bind", "unknown option");
    check_refused(parsed, "loop", "unknown option");
    check_refused(parsed, "remount,ro", "mount again");
}

std::string printout_of(Invocation (*parse)(const Arguments&), const char* flag) try {
    parse({flag});
    return "";
} catch (const Printout& printout) {
    return printout.what();
}

TEST_CASE("rdmafs takes its flags in any order and form", "[command line]") {
    for (const Arguments& arguments :
         {Arguments{"-f", "-o", "ro,ttl=1", "/mnt"}, Arguments{"/mnt", "-fo", "ro", "-ottl=1"},
          Arguments{"-foro,ttl=1", "--", "/mnt"}}) {
        CAPTURE(arguments);
        const Invocation invocation = parse_rdmafs(arguments);
        CHECK_FALSE(invocation.check_only);
        CHECK(invocation.foreground);
        CHECK(invocation.mount_point == "/mnt");
        CHECK(invocation.options.describe() == "ro,ttl=1s,timeout=2s,watch=10s,sysfs=/sys");
    }
    CHECK(parse_rdmafs({"--", "-f"}).mount_point == "-f");
    CHECK_FALSE(parse_rdmafs({"/mnt"}).options.demo);
    CHECK(parse_rdmafs({"--demo", "/mnt"}).options.demo);
    CHECK(parse_rdmafs({"--saved=a=b,c", "/mnt"}).options.saved == "a=b,c");
    CHECK(printout_of(parse_rdmafs, "--help").starts_with("Usage: rdmafs ["));
    CHECK(printout_of(parse_rdmafs, "-V") == "rdmafs " RDMAFS_VERSION "\n");
}

TEST_CASE("rdmafs refuses arguments that make no sense", "[command line]") {
    check_refused(parse_rdmafs, Arguments{"-f"}, "no mount point");
    check_refused(parse_rdmafs, Arguments{"--demo", "saved", "/mnt"}, "--saved=PATH");
    check_refused(parse_rdmafs, Arguments{"--demo=", "/mnt"}, "--saved=PATH");
    check_refused(parse_rdmafs, Arguments{"/mnt", "-o"}, "-o needs a value");
    check_refused(parse_rdmafs, Arguments{"-fx", "/mnt"}, "unknown flag -x");
    check_refused(parse_rdmafs, Arguments{"-xf", "/mnt"}, "unknown flag -x");
    check_refused(parse_rdmafs, Arguments{"--from=a", "/mnt"}, "unknown flag --from;");
    check_refused(parse_rdmafs, Arguments{"--help=me"}, "--help takes no value");
}

TEST_CASE("the mount helper takes what mount(8) passes", "[command line]") {
    const Invocation invocation = parse_mount_helper({"none", "/mnt", "-o", "rw,unheard_of", "-nv", "-r",
                                                      "-N", "/proc/7/ns/mnt", "-t", "fuse.rdmafs", "-s"});
    CHECK_FALSE(invocation.check_only);
    CHECK(invocation.source == "none");
    CHECK(invocation.mount_point == "/mnt");
    CHECK(invocation.verbose);
    CHECK(invocation.options.settings.read_only);
    CHECK(invocation.mount_namespace == "/proc/7/ns/mnt");
    CHECK(parse_mount_helper({"none", "/mnt", "-f"}).check_only);
    CHECK(contains(printout_of(parse_mount_helper, "-h"), "mount nothing"));
    check_refused(parse_mount_helper, Arguments{"none", "/mnt", "-o", "unheard_of"}, "unknown option");
    check_refused(parse_mount_helper, Arguments{"none", "/mnt", "-s", "-o", "ttl=x"}, "not a duration");
    check_refused(parse_mount_helper, Arguments{"/mnt"}, "a source and a mount point");
}

TEST_CASE("rdmafs-run leaves the command's own flags alone", "[command line]") {
    const RunInvocation invocation = parse_rdmafs_run({"--from", "/mnt", "ls", "--help", "--", "-o"});
    CHECK_FALSE(invocation.check_only);
    CHECK(invocation.mount_point == "/mnt");
    CHECK(invocation.command == Arguments{"ls", "--help", "--", "-o"});
    CHECK(parse_rdmafs_run({"--demo", "--", "-x"}).command == Arguments{"-x"});
    CHECK(parse_rdmafs_run({"--from=/mnt", "ls"}).mount_point == "/mnt");
    check_refused(parse_rdmafs_run, Arguments{"--from"}, "--from needs a value");
    check_refused(parse_rdmafs_run, Arguments{"--demo"}, "no command");
    check_refused(parse_rdmafs_run, Arguments{"--from", "/mnt", "--demo", "ls"},
                  "neither --demo, --saved nor -o");
}

}  // namespace
}  // namespace rdmafs::test
