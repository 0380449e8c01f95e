#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "fs/cache/fair_queue.hpp"
#include "netlink/posix/clock.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs::cache {

// The threads that do whatever can block. They start on demand and end when idle. A thread that is
// stuck in a driver is replaced, so it is the cache's lanes that bound their number.
class Workers {
public:
    using Completion = std::function<void()>;
    using Task = std::function<Completion()>;

    // A thread stuck in a driver outlives even SIGKILL, and so would every descriptor that it can reach.
    // `withheld` are those that must close when the process dies; workers get a table without them.
    // A worker calls `rest` when it has had no task for a moment.
    Workers(std::size_t max_threads, const std::vector<int>& withheld, std::function<void()> rest = {});
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers() { stop(); }

    // Waits for the tasks that are running, and drops the rest.
    void stop();

    void submit(Task task, Load load = Load::bulk);

    // Readable when run_completions() has something to do.
    [[nodiscard]] int fd() const { return wake_.get(); }
    void run_completions();

    // Why the workers could not be kept from those descriptors, if they could not.
    [[nodiscard]] const std::optional<Error>& isolation_failure() const { return isolation_failure_; }
    [[nodiscard]] std::size_t threads() const;

private:
    void manage();
    std::size_t threads_wanted(std::unique_lock<std::mutex>& lock);
    void hire(std::unique_lock<std::mutex>& lock);
    bool wait_for_task(std::unique_lock<std::mutex>& lock);
    void work(std::list<std::thread>::iterator self);

    std::size_t max_threads_;
    std::function<void()> rest_;
    UniqueFd wake_;
    std::optional<Error> isolation_failure_;

    mutable std::mutex mutex_;  // guards what follows; never held while a task or a completion runs
    std::condition_variable work_waiting_;
    std::condition_variable foreman_needed_;
    FairQueue<Task> tasks_;
    std::vector<Completion> completions_;
    std::list<std::thread> working_;
    std::list<std::thread> retired_;
    std::size_t free_threads_ = 0;
    std::uint64_t tasks_started_ = 0;
    bool stopping_ = false;

    std::thread foreman_;  // starts the workers, which thereby inherit its descriptor table
};

}  // namespace rdmafs::cache
