#include "mount-helpers/common/watchdog.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <csignal>
#include <utility>

#include "netlink/posix/clock.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr std::chrono::milliseconds tick_length{1000};
// A server that uses the processor may only be slow, so it gets much longer.
constexpr unsigned most_motionless_ticks = 4;
constexpr unsigned most_silent_ticks = 30;

}  // namespace

Watchdog::Watchdog(int connection, int lifeline, pid_t server)
    : connection_(connection), lifeline_(lifeline), server_(server) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGIO);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signals_.reset(checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watching for requests"));
    checked(fcntl(connection_, F_SETOWN, getpid()), "watching for requests");
}

void Watchdog::note_request() {
    signal_requests(false);
    signalfd_siginfo ignored{};
    [[maybe_unused]] const ssize_t size = read(fd(), &ignored, sizeof ignored);
    active_ = true;
}

void Watchdog::note_answer(bool busy) {
    pinged_ = false;
    active_ |= busy;
}

int Watchdog::milliseconds_to_wait() const {
    return active_ || pinged_ ? static_cast<int>(tick_length.count()) : -1;
}

bool Watchdog::tick() {
    const auto before = std::exchange(processor_time_, processor_time_of(server_));
    if (pinged_) {
        motionless_ticks_ = processor_time_ == before ? motionless_ticks_ + 1 : 0;
        return motionless_ticks_ < most_motionless_ticks && ++silent_ticks_ < most_silent_ticks;
    }
    // In this order, a request either raises the signal or is known to the server when it answers.
    signal_requests(true);
    send(lifeline_, "?", 1, MSG_NOSIGNAL);
    active_ = false;
    pinged_ = true;
    silent_ticks_ = motionless_ticks_ = 0;
    return true;
}

void Watchdog::signal_requests(bool on) const {
    checked(fcntl(connection_, F_SETFL, on ? O_ASYNC : 0), "watching for requests");
}

}  // namespace rdmafs
