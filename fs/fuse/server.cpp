#include "fs/fuse/server.hpp"

#include <fcntl.h>
#include <sys/epoll.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

#include "fs/collect/watcher.hpp"
#include "fs/fuse/filesystem.hpp"

namespace rdmafs::fuse {
namespace {

enum class Source : std::uint32_t { kernel, workers, uevents, carriers, keeper, stop };

// New requests wait meanwhile. It is longer than a stalled device takes to time out by default.
constexpr std::chrono::seconds time_to_make_way{5};
// The kernel queues its calls in order, so a small read would wait for all the work that a crowd before it
// has caused. That work is put off while calls wait, but only for so many and so long.
constexpr unsigned most_calls_in_a_row = 256;
constexpr std::chrono::milliseconds longest_row{20};

class Loop {
public:
    Loop(Engine& engine, SessionMemory& memory, int poller, UniqueFd connection,
         netlink::UeventListener* uevents, netlink::CarrierListener* carriers, const ServerHooks& hooks)
        : engine_(engine),
          memory_(memory),
          hooks_(hooks),
          uevents_(uevents),
          carriers_(carriers),
          poller_(poller),
          filesystem_(engine, memory, std::move(connection)) {
        filesystem_.inherit(hooks.left_open());
        engine.after_sweep = [this] { filesystem_.shrink(); };
        // A request can be withdrawn between the poll and the read.
        checked(fcntl(fuse_session_fd(filesystem_.session()), F_SETFL, O_NONBLOCK),
                "configuring the FUSE connection");
    }
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop() { std::free(request_.mem); }  // NOLINT(cppcoreguidelines-no-malloc): libfuse allocated it

    void run() {
        listen(engine_.fd(), Source::workers);
        if (uevents_ != nullptr) {
            listen(uevents_->fd(), Source::uevents);
        }
        if (carriers_ != nullptr) {
            listen(carriers_->fd(), Source::carriers);
        }
        listen(hooks_.lifeline, Source::keeper);
        listen(hooks_.stop_when_readable, Source::stop);
        if (memory_.init_size > 0) {
            replay_init();
        } else if (!take_first_look()) {
            return;
        }
        listen(fuse_session_fd(filesystem_.session()), Source::kernel);
        while (turn() && !(make_way_until_ && make_way())) {
        }
        watcher_.finish();
    }

private:
    void listen(int fd, Source source) const {
        epoll_event event{.events = EPOLLIN, .data = {.u32 = raw(source)}};
        checked(epoll_ctl(poller_, EPOLL_CTL_ADD, fd, &event), "watching a descriptor");
    }

    // Before any reader is served; but a stuck adapter holds the mount up only for a moment. Returns false to
    // stop.
    bool take_first_look() {
        bool goes_on = true;
        watcher_.look([this] { has_looked_ = true; });
        wait_in_steps(watcher_.longest_look(), [&](Duration step) {
            first_look_until_ = engine_.environment.now() + step;
            while (goes_on && !has_looked_ && first_look_until_ > engine_.environment.now()) {
                goes_on = turn();
            }
            return has_looked_ || !goes_on;
        });
        first_look_until_.reset();
        return goes_on;
    }

    // Takes no more requests, which stay in the kernel's queue for the next server. Returns false to go on.
    bool make_way() {
        const int connection = fuse_session_fd(filesystem_.session());
        checked(epoll_ctl(poller_, EPOLL_CTL_DEL, connection, nullptr), "making way");
        while (filesystem_.calls().any_waiting() && make_way_until_ > engine_.environment.now()) {
            if (!turn()) {
                return true;
            }
        }
        make_way_until_.reset();
        if (filesystem_.calls().any_waiting()) {
            listen(connection, Source::kernel);
            hooks_.cannot_make_way();
            return false;
        }
        engine_.history.catch_up();
        hooks_.made_way(filesystem_.left_open());
        return true;
    }

    // The kernel ignores the second reply.
    void replay_init() {
        auto copy = memory_.init_request;
        fuse_buf saved{};
        saved.size = memory_.init_size;
        saved.mem = copy.data();
        fuse_session_process_buf(filesystem_.session(), &saved);
        hooks_.ready();
    }

    // With nothing due, the wait has no end: under watch=off an idle mount never wakes.
    int milliseconds_to_wait() {
        Due next;
        for (const Due due : {engine_.next_wakeup(), watcher_.next_poll(), first_look_until_, make_way_until_,
                              filesystem_.calls().next_interrupt(), filesystem_.calls().slices.next_due()}) {
            next = sooner(next, due);
        }
        return milliseconds_until(next, engine_.environment.now());
    }

    bool turn() {
        std::array<epoll_event, 8> events{};
        const int count = epoll_wait(poller_, events.data(), events.size(), milliseconds_to_wait());
        std::array<bool, raw(Source::stop) + 1> ready{};
        for (const epoll_event& event :
             std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
            ready.at(event.data.u32) = true;
        }
        // Notices first: whoever changed a device and then reads must see the change.
        if (ready[raw(Source::uevents)]) {
            memory_.holds_uevents = true;
            for (const DeviceNotice& notice : uevents_->drain()) {
                watcher_.notice(notice);
            }
            memory_.holds_uevents = false;
        }
        if (ready[raw(Source::carriers)]) {
            for (const CarrierNotice& notice : carriers_->drain()) {
                engine_.history.hear(notice, Moment::now(engine_.environment.now));
            }
        }
        if (ready[raw(Source::stop)] || (ready[raw(Source::kernel)] && !serve_request())) {
            return false;
        }
        const TimePoint now = engine_.environment.now();
        row_began_ = calls_in_a_row_++ == 0 ? now : row_began_;
        if (!ready[raw(Source::kernel)] || calls_in_a_row_ >= most_calls_in_a_row ||
            now - row_began_ >= longest_row) {
            calls_in_a_row_ = 0;
            filesystem_.calls().slices.send_if_due(now);
            engine_.attend(ready[raw(Source::workers)]);
            watcher_.poll_if_due();
            filesystem_.calls().answer_interrupts();
        }
        return !ready[raw(Source::keeper)] || answer_keeper(ready[raw(Source::kernel)]);
    }

    // Returns false to stop.
    bool answer_keeper(bool has_request) {
        const bool goes_on = hooks_.answer_keeper(has_request || filesystem_.calls().any_waiting());
        if (hooks_.must_make_way()) {
            make_way_until_ = engine_.environment.now() + time_to_make_way;
        }
        return goes_on;
    }

    // Returns false once the file system has been unmounted.
    bool serve_request() {
        fuse_session* session = filesystem_.session();
        const int size = fuse_session_receive_buf(session, &request_);
        if (size == -EAGAIN || size == -EINTR) {
            return true;
        }
        if (size < 0 && size != -ECONNABORTED) {
            throw Error::system(-size, "reading from /dev/fuse");
        }
        if (size <= 0) {
            return false;
        }
        ++engine_.session.requests;
        engine_.note_activity();
        const bool is_init = memory_.init_size == 0;
        if (is_init) {
            memory_.init_size = std::min(static_cast<std::size_t>(size), memory_.init_request.size());
            std::memcpy(memory_.init_request.data(), request_.mem, memory_.init_size);
        }
        fuse_session_process_buf(session, &request_);
        if (is_init) {
            hooks_.ready();
        }
        return fuse_session_exited(session) == 0;
    }

    Engine& engine_;
    SessionMemory& memory_;
    const ServerHooks& hooks_;
    netlink::UeventListener* uevents_;
    netlink::CarrierListener* carriers_;
    int poller_;
    Watcher watcher_{engine_};
    Filesystem filesystem_;
    fuse_buf request_{};
    unsigned calls_in_a_row_ = 0;
    TimePoint row_began_;
    bool has_looked_ = false;
    Due first_look_until_;
    Due make_way_until_;
};

}  // namespace

void serve(UniqueFd connection, Environment& environment, History& history, SessionMemory& memory,
           netlink::UeventListener* uevents, const ServerHooks& hooks) {
    // This would make libfuse 3.18 serve through io_uring, whose queues cannot pass to the next server.
    unsetenv("FUSE_URING_ENABLE");  // NOLINT(concurrency-mt-unsafe): there is one thread so far

    // This thread opens all its descriptors before the workers get a table of their own.
    const UniqueFd poller(checked(epoll_create1(EPOLL_CLOEXEC), "creating an epoll set"));
    const auto carriers = uevents != nullptr && environment.settings.watch
                              ? std::make_unique<netlink::CarrierListener>()
                              : nullptr;
    const std::vector<int> withheld{connection.get(), hooks.lifeline, hooks.stop_when_readable};

    Engine engine(environment, history, withheld);
    Loop(engine, memory, poller.get(), std::move(connection), uevents, carriers.get(), hooks).run();
    hooks.stopped();
}

}  // namespace rdmafs::fuse
