#include "fs/cache/workers.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/eventfd.h>

#include <future>
#include <utility>

namespace rdmafs::cache {
namespace {

// Beyond this many threads, more start only when tasks have been kept waiting.
constexpr std::size_t eager_threads = 16;
constexpr std::chrono::milliseconds patience{4};
// Longer than the gaps within one reading, so that a worker does not close and open its socket in each.
constexpr std::chrono::milliseconds pause_before_rest{100};
constexpr std::chrono::seconds idle_life{1};

// The numbers stay taken, so that one number never means two files within the process.
std::optional<Error> give_up_descriptors(const std::vector<int>& descriptors) {
    if (!descriptors.empty() && unshare(CLONE_FILES) != 0) {
        return Error::system(errno, "unshare(CLONE_FILES)");
    }
    const UniqueFd placeholder(open("/dev/null", O_RDONLY | O_CLOEXEC));
    for (const int fd : descriptors) {
        dup3(placeholder.get(), fd, O_CLOEXEC);
    }
    return std::nullopt;
}

}  // namespace

Workers::Workers(std::size_t max_threads, const std::vector<int>& withheld, std::function<void()> rest)
    : max_threads_(max_threads),
      rest_(std::move(rest)),
      wake_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "creating an eventfd")) {
    std::promise<void> ready;
    std::future<void> is_ready = ready.get_future();
    foreman_ = std::thread([this, &withheld, ready = std::move(ready)]() mutable {
        isolation_failure_ = give_up_descriptors(withheld);
        ready.set_value();
        manage();
    });
    is_ready.wait();
}

void Workers::stop() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
        tasks_.clear();
    }
    work_waiting_.notify_all();
    foreman_needed_.notify_one();
    if (foreman_.joinable()) {
        foreman_.join();
    }
}

void Workers::submit(Task task, Load load) {
    std::unique_lock lock(mutex_);
    tasks_.push(load, std::move(task));
    const bool covered = tasks_.size() <= free_threads_;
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
        } else if (tasks_.size() <= free_threads_ || working_.size() >= max_threads_) {
            foreman_needed_.wait(lock);
        } else {
            for (std::size_t wanted = threads_wanted(lock);
                 wanted > 0 && tasks_.size() > free_threads_ && working_.size() < max_threads_; --wanted) {
                hire(lock);
            }
        }
    }
}

// More threads help only while those that there are wait, in drivers. Then their number doubles, so that
// no crowd of stuck tasks keeps a healthy one waiting.
std::size_t Workers::threads_wanted(std::unique_lock<std::mutex>& lock) {
    if (working_.size() < eager_threads) {
        return 1;
    }
    const std::uint64_t started = tasks_started_;
    const Duration used = processor_time_of(0);
    lock.unlock();
    std::this_thread::sleep_for(patience);  // where each new task cannot wake it
    lock.lock();
    if (processor_time_of(0) - used < patience / 2) {
        return working_.size();
    }
    return tasks_started_ == started ? 1 : 0;
}

void Workers::hire(std::unique_lock<std::mutex>& lock) {
    const auto self = working_.emplace(working_.end());
    ++free_threads_;
    lock.unlock();
    try {
        *self = std::thread(&Workers::work, this, self);
        lock.lock();
    } catch (const std::system_error&) {
        // Out of threads: the task waits for one of the others, or its readers time out.
        std::this_thread::sleep_for(patience);
        lock.lock();
        working_.erase(self);
        --free_threads_;
    }
}

bool Workers::wait_for_task(std::unique_lock<std::mutex>& lock) {
    const auto is_needed = [this] { return stopping_ || !tasks_.empty(); };
    if (!work_waiting_.wait_for(lock, pause_before_rest, is_needed) && rest_) {
        lock.unlock();
        rest_();
        lock.lock();
    }
    return work_waiting_.wait_for(lock, idle_life, is_needed) && !stopping_;
}

void Workers::work(std::list<std::thread>::iterator self) {
    std::unique_lock lock(mutex_);
    while (wait_for_task(lock)) {
        Task task = tasks_.pop();
        --free_threads_;
        ++tasks_started_;
        lock.unlock();

        Completion completion = std::exchange(task, nullptr)();

        lock.lock();
        ++free_threads_;
        if (completion) {
            completions_.push_back(std::move(completion));
            if (completions_.size() == 1) {  // the loop has been told of those before it
                lock.unlock();
                eventfd_write(wake_.get(), 1);
                lock.lock();
            }
        }
    }
    --free_threads_;
    retired_.splice(retired_.end(), working_, self);
    foreman_needed_.notify_one();
}

}  // namespace rdmafs::cache
