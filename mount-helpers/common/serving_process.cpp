#include "mount-helpers/common/serving_process.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <csignal>

#include "fs/fuse/server.hpp"
#include "mount-helpers/common/channel.hpp"
#include "mount-helpers/common/legacy.hpp"
#include "mount-helpers/common/privileges.hpp"

namespace rdmafs {
namespace {

// A blocked signal is delivered even if it is ignored, so one that our caller ignored is left out.
sigset_t stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (struct sigaction action{};
            sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, signal);
        }
    }
    return signals;
}

void tune_server_process() {
#ifdef __GLIBC__
    // Tables are large and short-lived. Fixed limits make malloc hand them back.
    constexpr int large = 256 * 1024;
    mallopt(M_MMAP_THRESHOLD, large);  // NOLINT(concurrency-mt-unsafe): there is one thread so far
    mallopt(M_ARENA_MAX, 1);           // NOLINT(concurrency-mt-unsafe)
#endif
    // Each worker has a socket, and with many devices stalled there are many workers.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

}  // namespace

void require_enough_descriptors() {
    constexpr rlim_t least = 256;
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_max < least) {
        throw Error(EMFILE,
                    fmt::format("the hard limit on open files (RLIMIT_NOFILE) is {}, and {} are needed; "
                                "raise it with `ulimit -Hn`, or LimitNOFILE= in a unit",
                                files.rlim_max, least));
    }
}

void block_stop_signals() {
    const sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

UniqueFd watch_stop_signals() {
    const sigset_t signals = stop_signals();
    return UniqueFd(checked(signalfd(-1, &signals, SFD_CLOEXEC), "watching for signals"));
}

int be_server(Inheritance inherited, Environment& environment, History& history) {
    const int lifeline = inherited.lifeline.get();
    const auto report = [&](ServerState state) { send(lifeline, &state, 1, MSG_NOSIGNAL); };
    const auto stopped = [&] {
        report(ServerState::stopping);
        // At shutdown systemd waits minutes for a process that is stuck in a driver, unless it has this mark.
        *program_invocation_name = '@';
    };
    char word = 0;
    const auto answer_keeper = [&](bool busy) {
        if (read(lifeline, &word, 1) != 1) {
            return false;
        }
        if (word != make_way) {
            report(busy ? ServerState::busy : ServerState::idle);
        }
        return true;
    };
    const auto made_way = [&](const fuse::LeftOpen& left) {
        const std::string message = codec::to_bytes(left);
        report(ServerState::made_way);
        channel::send(lifeline, message);
    };
    const auto left_open = [&] {
        const std::string encoded = std::move(inherited.left_open);
        return encoded.empty() ? fuse::LeftOpen() : codec::from_bytes<fuse::LeftOpen>(encoded);
    };
    try {
        inherited.close_the_rest();
        tune_server_process();
        drop_privileges_for(environment);
        // Through the keeper's signalfd, epoll would go on watching the keeper's signals.
        const UniqueFd signals = watch_stop_signals();
        fuse::serve(std::move(inherited.connection), environment, history, inherited.memory,
                    inherited.uevents,
                    {.ready = [&] { report(ServerState::ready); },
                     .stopped = stopped,
                     .answer_keeper = answer_keeper,
                     .lifeline = lifeline,
                     .stop_when_readable = signals.get(),
                     .must_make_way = [&] { return word == make_way; },
                     .made_way = made_way,
                     .cannot_make_way = [&] { report(ServerState::cannot_make_way); },
                     .left_open = left_open});
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        history.journal.log(LogLevel::error, error.what());
        return EXIT_FAILURE;
    }
}

}  // namespace rdmafs
