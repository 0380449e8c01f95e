#include "mount-helpers/common/keeper.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>
#include <utility>

#include "fs/cache/shared_memory.hpp"
#include "fs/fuse/connection.hpp"
#include "mount-helpers/common/background.hpp"
#include "mount-helpers/common/channel.hpp"
#include "mount-helpers/common/serving_process.hpp"
#include "mount-helpers/common/watchdog.hpp"

namespace rdmafs {
namespace {

using namespace std::chrono_literals;

constexpr Duration early_death = 5s;

enum class Ending { orderly, death, silence };

class Keeper {
public:
    Keeper(const UniqueFd& connection, Environment& environment, History& history, const KeeperHooks& hooks,
           const Succession& succession)
        : connection_(connection),
          environment_(environment),
          history_(history),
          hooks_(hooks),
          succession_(succession) {
        try {
            if (environment.host.has_uevents()) {
                uevents_.emplace();
            }
        } catch (const Error& error) {
            history.journal.log(
                LogLevel::error,
                std::string(error.what()) + "; devices are still followed, but `events` will not show them");
        }
        if (succession.predecessor != nullptr) {
            inherit(*succession.predecessor);
        }
    }

    KeeperEnd run() {
        for (unsigned early_deaths = 0;;) {
            const TimePoint started = environment_.now();
            const std::optional<std::string> death = run_server();
            if (!death && !stopping_ && !left_open_.empty()) {
                if (hand_over()) {
                    return KeeperEnd::replaced;
                }
                continue;
            }
            if (!death || stopping_) {
                return KeeperEnd::ended;
            }
            refuse_successor("the serving process " + *death + "; try again");
            const std::string& cause = *death;
            if (!was_ready_) {
                throw Error(EIO, "the serving process " + cause +
                                     " before the tree was readable; run with -f to see why");
            }
            early_deaths = environment_.now() - started < early_death ? early_deaths + 1 : 0;
            const auto delay = restart_delay(early_deaths);
            if (!delay) {
                throw Error(
                    EIO,
                    fmt::format(
                        "giving up and unmounting: the serving process died {} times in a row, and last {}",
                        early_deaths, cause));
            }
            history_.journal.log(LogLevel::error,
                                 fmt::format("the serving process {}; restarting it", cause));
            history_.journal.count_restart();
            // No port was polled meanwhile.
            if (std::exchange(memory_->holds_uevents, false) || environment_.settings.watch) {
                history_.journal.record({.kind = Event::Kind::lost});
            }
            if (is_told_to_stop(*delay)) {
                return KeeperEnd::ended;
            }
        }
    }

private:
    [[nodiscard]] bool is_told_to_stop(Duration within) const {
        pollfd stop{signals_.get(), POLLIN, 0};
        return poll(&stop, 1, static_cast<int>(within / 1ms)) > 0;
    }

    void inherit(Predecessor& predecessor) {
        Legacy legacy = std::move(predecessor.legacy);
        memory_->init_size = legacy.init_request.copy(reinterpret_cast<char*>(memory_->init_request.data()),
                                                      memory_->init_request.size());
        memory_->handles_issued = legacy.handles_issued;
        left_open_ = std::move(legacy.left_open);
        // The old socket has all that came since the old server's last look, and nothing that it saw.
        if (const UniqueFd old = std::move(predecessor.holdings.uevents); old && uevents_) {
            checked(dup3(old.get(), uevents_->fd(), O_CLOEXEC), "taking over the uevents");
        }
    }

    void greet_successor() {
        try {
            successor_.emplace(succession_.listener, succession_.terms);
            send(lifeline_.get(), &make_way, 1, MSG_NOSIGNAL);
        } catch (const Error& error) {
            log_failed_reload(error.what());
        }
    }

    void refuse_successor(const std::string& reason) {
        if (const auto successor = std::exchange(successor_, std::nullopt)) {
            log_failed_reload(reason);
            try {
                successor->refuse(reason);
            } catch (const Error&) {
                return;  // it has not waited to hear
            }
        }
    }

    // Returns false if the mount is still ours.
    bool hand_over() {
        const auto successor = std::exchange(successor_, std::nullopt);
        const Legacy legacy{
            .init_request = {reinterpret_cast<const char*>(memory_->init_request.data()), memory_->init_size},
            .handles_issued = memory_->handles_issued,
            .left_open = left_open_,
            .past = std::string(history_.saved_past()),
            .journal = history_.journal.contents()};
        try {
            const pid_t pid =
                successor->bequeath(legacy, {connection_.get(), succession_.listener,
                                             uevents_ ? uevents_->fd() : -1, succession_.standard_error});
            if (is_told_to_stop({})) {
                return false;
            }
            notify_service_manager(fmt::format("MAINPID={}", pid));
            successor->say_farewell();
            return true;
        } catch (const std::exception& error) {
            log_failed_reload(error.what());
            return false;
        }
    }

    void log_failed_reload(std::string_view cause) {
        history_.journal.log(LogLevel::error, fmt::format("carrying on after a failed reload: {}", cause));
    }

    // Returns how it died, or nothing after an orderly end.
    std::optional<std::string> run_server() {
        try {
            start_server();
        } catch (const Error& error) {  // out of memory or of pids, perhaps only for a moment
            std::this_thread::sleep_for(100ms);
            return fmt::format("could not be started ({})", error.what());
        }
        std::string().swap(left_open_);  // after a crash it would be out of date
        const Ending ending = attend_server();
        lifeline_.reset();
        if (ending == Ending::silence) {
            kill(server_, SIGKILL);
        }
        const std::string cause = reap(ending == Ending::orderly ? 1000ms : 20ms);
        if (ending == Ending::orderly) {
            return std::nullopt;
        }
        return ending == Ending::silence ? "stopped answering" : cause;
    }

    void start_server() {
        SocketPair ends;
        lifeline_ = std::move(ends.parents_end);
        UniqueFd clone = fuse::clone(connection_.get());
        server_ = checked(fork(), "starting the serving process");
        if (server_ == 0) {
            close(connection_.get());
            lifeline_.reset();
            close(succession_.listener);
            if (succession_.predecessor != nullptr) {
                succession_.predecessor->hang_up();
            }
            _exit(be_server({std::move(clone), std::move(ends.childs_end), *memory_,
                             uevents_ ? &*uevents_ : nullptr, hooks_.in_server, left_open_},
                            environment_, history_));
        }
    }

    Ending attend_server() {
        Watchdog watchdog(connection_.get(), lifeline_.get(), server_);
        for (;;) {
            const bool takes_callers = was_ready_ && !stopping_ && !successor_;
            std::array<pollfd, 4> sources{{{stopping_ ? -1 : signals_.get(), POLLIN, 0},
                                           {watchdog.fd(), POLLIN, 0},
                                           {lifeline_.get(), POLLIN, 0},
                                           {takes_callers ? succession_.listener : -1, POLLIN, 0}}};
            if (poll(sources.data(), sources.size(), watchdog.milliseconds_to_wait()) == 0 &&
                !watchdog.tick()) {
                return Ending::silence;
            }
            const auto& [signal, request, lifeline, caller] = sources;
            if (signal.revents != 0) {
                stopping_ = true;
                shutdown(lifeline_.get(), SHUT_WR);
                kill(server_, SIGCONT);
                watchdog.wake();
            }
            if (request.revents != 0) {
                watchdog.note_request();
            }
            if (const auto ending = lifeline.revents != 0 ? take_report(watchdog) : std::nullopt) {
                return *ending;
            }
            if (caller.revents != 0 && !stopping_) {
                greet_successor();
                watchdog.wake();
            }
        }
    }

    std::optional<Ending> take_report(Watchdog& watchdog) {
        ServerState report{};
        if (read(lifeline_.get(), &report, 1) != 1) {
            return Ending::death;
        }
        if (report == ServerState::stopping) {
            return Ending::orderly;
        }
        if (report == ServerState::made_way) {
            return take_left_open();
        }
        if (report == ServerState::cannot_make_way) {
            refuse_successor("a reader is still waiting for a slow device; try again, or restart rdmafs");
        } else if (report != ServerState::ready) {
            watchdog.note_answer(report == ServerState::busy);
        } else if (!std::exchange(was_ready_, true)) {
            hooks_.ready();
        }
        return std::nullopt;
    }

    Ending take_left_open() {
        try {
            channel::limit_waits(lifeline_.get(), 10s);
            left_open_ = channel::receive(lifeline_.get());
            return Ending::orderly;
        } catch (const Error&) {
            return Ending::silence;
        }
    }

    // A process with a thread stuck in a driver cannot be reaped yet, so the wait is short, and such
    // ones are collected on later calls. Returns how the server ended.
    std::string reap(Duration patience) const {
        for (const TimePoint until = environment_.now() + patience; environment_.now() < until;) {
            int status = 0;
            const pid_t ended = waitpid(-1, &status, WNOHANG);
            if (ended == server_) {
                return WIFSIGNALED(status) ? fmt::format("was killed by signal {}", WTERMSIG(status))
                                           : fmt::format("exited with status {}", WEXITSTATUS(status));
            }
            if (ended <= 0) {
                std::this_thread::sleep_for(200us);
            }
        }
        return "died";
    }

    const UniqueFd& connection_;
    Environment& environment_;
    History& history_;
    const KeeperHooks& hooks_;
    const Succession& succession_;
    std::optional<Successor> successor_;  // for whom the server is making way
    std::string left_open_;               // encoded, between a server that has made way and the next
    std::shared_ptr<fuse::SessionMemory> memory_ = map_shared<fuse::SessionMemory>();
    std::optional<netlink::UeventListener> uevents_;  // ours, so that they queue up between servers
    UniqueFd signals_ = watch_stop_signals();
    UniqueFd lifeline_;  // a server also stops when this closes, so it never outlives its keeper
    pid_t server_ = 0;
    bool was_ready_ = false;
    bool stopping_ = false;
};

}  // namespace

std::optional<Duration> restart_delay(unsigned early_deaths) {
    // Starting is cheap, and a burst of kills should cost readers nothing.
    constexpr unsigned at_once = 64;
    constexpr unsigned slowed = 7;
    if (early_deaths <= at_once) {
        return Duration();
    }
    return early_deaths <= at_once + slowed ? std::optional<Duration>(25ms * (1U << (early_deaths - at_once)))
                                            : std::nullopt;
}

void begin_history(History& history, const Environment& environment) {
    std::vector<Event> events = environment.host.past_events;
    std::erase_if(
        events, [&](const Event& event) { return !environment.settings.admits(event.device.value_or("")); });
    history.begin_with(events, {std::chrono::system_clock::now(), environment.now()});
    for (const std::string& warning : environment.host.warnings) {
        history.journal.log(LogLevel::error, warning);
    }
}

KeeperEnd keep(const UniqueFd& connection, Environment& environment, History& history,
               const KeeperHooks& hooks, const Succession& succession) {
    block_stop_signals();
    // A log's reader may go away, and our caller may have ignored SIGCHLD, which would hide exit statuses.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    if (succession.predecessor == nullptr) {
        begin_history(history, environment);
    }
    return Keeper(connection, environment, history, hooks, succession).run();
}

}  // namespace rdmafs
