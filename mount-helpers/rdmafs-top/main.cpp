#include <fmt/format.h>
#include <unistd.h>

#include <clocale>
#include <thread>

#include "mount-helpers/rdmafs-top/keys.hpp"
#include "mount-helpers/sources/flags.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::top {
namespace {

constexpr std::string_view help = R"(Usage: rdmafs-top [--when=WHEN] [--once] [SOURCE]

Shows a node's verdict, ports and jobs on one screen, live or from its history. SOURCE is a mount
point, a capture or a saved tree; the default is this machine. Press ? for the keys.

  --when=WHEN     start at a moment (02:10), a span (-2h..now) or a job (slurm:4242)
  --once          print one plain screen, as it does when the output is not a terminal
  -h, --help      show this text
  -V, --version   show the version

See rdmafs-top(1).
)";

// A rate needs two readings.
void print_once(const std::string& title, Viewer viewer) {
    View view = viewer.view();
    if (viewer.is_live()) {
        std::this_thread::sleep_for(Viewer::interval);
        view = viewer.view();
    }
    if (view.reason.empty()) {
        throw Error(EIO, view.trouble);
    }
    fmt::print("{}", plain_text(plain_screen_of(title, view)));
}

void browse(const std::string& title, Viewer viewer) {
    Browser browser(std::move(viewer));
    const Terminal terminal;
    Focus focus;
    do {
        terminal.draw(screen_of(title, browser.shown(), focus, terminal.size()));
    } while (obey(terminal.next_key(), browser, focus, terminal.size()));
}

int run(const SourceFlags& flags) {
    if (flags.operands.size() > 1) {
        throw UsageError("it shows one source; for several, use rdmafs-compare");
    }
    const bool is_interactive = !flags.has_switch && isatty(STDOUT_FILENO) != 0 && isatty(STDIN_FILENO) != 0;
    if (is_interactive) {
        Terminal::reserve_signals();
    }
    const Source source = flags.operands.empty() ? open_this_machine() : open_source(flags.operands.front());
    const std::string title =
        source.host.empty() && !flags.operands.empty() ? flags.operands.front() : source.host;
    const auto viewer = [&] {
        try {
            return Viewer(source, flags.when);
        } catch (const Error& error) {
            throw Error(error.code(),
                        (flags.operands.empty() ? title : flags.operands.front()) + ": " + error.what());
        }
    };
    (is_interactive ? browse : print_once)(title, viewer());
    return EXIT_SUCCESS;
}

}  // namespace
}  // namespace rdmafs::top

int main(int argc, char** argv) {
    using namespace rdmafs;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far
    static_cast<void>(std::setlocale(LC_CTYPE, ""));
    const Program program{"rdmafs-top", top::help};
    const int status = run_program(program, [&] {
        return top::run({program, arguments_of(argc, argv), "once"});
    });
    top::Terminal::pass_signal_on();
    _exit(status);  // threads may still be reading
}
