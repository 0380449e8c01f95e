#pragma once

#include <sys/types.h>

#include <chrono>

#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {

// Finds out that a server has stopped answering, at no cost to a request and without waking when idle.
//
// The kernel raises SIGIO when it queues a request. The first one switches that off, and the server is
// pinged a second later, with SIGIO on again. That goes on until it answers that it is idle. Polling the
// connection would not do, since a request that the server takes first is never reported.
class Watchdog {
public:
    Watchdog(int connection, int lifeline, pid_t server);

    // When this is readable, call note_request().
    [[nodiscard]] int fd() const { return signals_.get(); }
    void note_request();
    void note_answer(bool busy);
    void wake() { active_ = true; }

    // For poll(). When it runs out, call tick(), which returns false if the server is to be given up.
    [[nodiscard]] int milliseconds_to_wait() const;
    bool tick();

private:
    void signal_requests(bool on) const;

    int connection_;
    int lifeline_;
    pid_t server_;
    UniqueFd signals_;
    bool active_ = true;  // requests may have come before we did
    bool pinged_ = false;
    std::chrono::nanoseconds processor_time_{};
    // Ticks are counted, and not time, so that a pause of our own counts as one at most.
    unsigned silent_ticks_ = 0;
    unsigned motionless_ticks_ = 0;
};

}  // namespace rdmafs
