#include "fs/state/workers.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/eventfd.h>

#include <future>

#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

// Beyond this many threads, another starts only when none has taken a job for a while.
constexpr std::size_t eager_threads = 16;
constexpr std::chrono::milliseconds patience{10};
constexpr std::chrono::seconds idle_life{1};

// The numbers stay taken, so that one number never means two files within the process.
void give_up_descriptors(const std::vector<int>& descriptors) {
    if (descriptors.empty() || unshare(CLONE_FILES) != 0) {
        return;
    }
    const UniqueFd placeholder(open("/dev/null", O_RDONLY | O_CLOEXEC));
    for (const int fd : descriptors) {
        dup3(placeholder.get(), fd, O_CLOEXEC);
    }
}

}  // namespace

Workers::Workers(Environment& environment, const std::vector<int>& withheld)
    : environment_(environment),
      wake_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "creating an eventfd")),
      last_start_(environment.now()) {
    std::promise<void> ready;
    std::future<void> is_ready = ready.get_future();
    foreman_ = std::thread([this, &withheld, ready = std::move(ready)]() mutable {
        give_up_descriptors(withheld);
        ready.set_value();
        manage();
    });
    is_ready.wait();
}

void Workers::stop() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
        jobs_.clear();
    }
    work_waiting_.notify_all();
    foreman_needed_.notify_one();
    if (foreman_.joinable()) {
        foreman_.join();
    }
}

void Workers::submit(Job job) {
    std::unique_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    const bool covered = jobs_.size() <= free_threads_;
    lock.unlock();
    (covered ? work_waiting_ : foreman_needed_).notify_one();
}

void Workers::run_completions() {
    eventfd_t ignored = 0;
    eventfd_read(wake_.get(), &ignored);
    std::unique_lock lock(mutex_);
    const std::vector<Completion> completions = std::exchange(completions_, {});
    lock.unlock();
    for (const Completion& completion : completions) {
        completion();
    }
}

std::size_t Workers::threads() const {
    const std::lock_guard lock(mutex_);
    return working_.size();
}

void Workers::manage() {
    std::unique_lock lock(mutex_);
    while (!stopping_ || !working_.empty() || !retired_.empty()) {
        if (!retired_.empty()) {
            std::list<std::thread> retired = std::exchange(retired_, {});
            lock.unlock();
            for (std::thread& thread : retired) {
                thread.join();
            }
            lock.lock();
        } else if (jobs_.size() <= free_threads_) {
            foreman_needed_.wait(lock);
        } else {
            const std::uint64_t started = jobs_started_;
            if (working_.size() >= eager_threads) {
                foreman_needed_.wait_for(lock, patience, [this] { return stopping_; });
            }
            if (jobs_started_ == started && !stopping_) {
                hire(lock);
            }
        }
    }
}

void Workers::hire(std::unique_lock<std::mutex>& lock) {
    const auto self = working_.emplace(working_.end());
    ++free_threads_;
    lock.unlock();
    try {
        *self = std::thread(&Workers::work, this, self);
        lock.lock();
    } catch (const std::system_error&) {
        // Out of threads: the job waits for one of the others, or its readers time out.
        std::this_thread::sleep_for(patience);
        lock.lock();
        working_.erase(self);
        --free_threads_;
    }
}

void Workers::work(std::list<std::thread>::iterator self) {
    Probe probe(environment_);
    std::unique_lock lock(mutex_);
    while (work_waiting_.wait_for(lock, idle_life, [this] { return stopping_ || !jobs_.empty(); }) &&
           !stopping_) {
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        --free_threads_;
        ++jobs_started_;
        lock.unlock();

        last_start_ = environment_.now();
        Completion completion = std::exchange(job, nullptr)(probe);

        lock.lock();
        ++free_threads_;
        if (completion) {
            completions_.push_back(std::move(completion));
            lock.unlock();
            eventfd_write(wake_.get(), 1);
            lock.lock();
        }
    }
    --free_threads_;
    retired_.splice(retired_.end(), working_, self);
    foreman_needed_.notify_one();
}

}  // namespace rdmafs
