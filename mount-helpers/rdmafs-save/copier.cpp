#include "mount-helpers/rdmafs-save/copier.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

class Copier : public std::enable_shared_from_this<Copier> {
public:
    explicit Copier(CopyPlan plan) : plan_(std::move(plan)) {}

    Copy run(const Copy& start) {
        constexpr std::size_t first_threads = 4;
        std::unique_lock lock(mutex_);
        std::for_each(start.rbegin(), start.rend(),
                      [&](const auto& file) { add(file.first, file.second.info); });
        hire(first_threads);
        while (!finished_.wait_for(lock, tick, [this] { return is_done(); })) {
            elapsed_ += tick;
            give_up_on_stalls();
            const auto slow = static_cast<std::size_t>(std::ranges::count_if(
                begun_, [&](const auto& task) { return elapsed_ - task.second.since > tick; }));
            if (!queue_.empty() && threads_ < slow + first_threads) {
                hire(std::max(slow, first_threads));
            }
        }
        work_waiting_.notify_all();
        return std::move(copy_);
    }

private:
    static constexpr std::chrono::milliseconds tick{20};

    struct Task {
        std::string path;
        bool is_directory = false;
        Duration since{};  // elapsed_ when it was begun, which was up to a tick later
    };

    struct Result {
        std::string bytes;
        std::vector<FileInfo> files;
        int error = 0;
    };

    [[nodiscard]] bool is_done() const { return queue_.empty() && begun_.empty(); }

    void add(const std::string& path, FileInfo info) {
        info.name.clear();
        const FileInfo::Type type = info.type;
        const int error = plan_.withheld && plan_.withheld(path, info) ? EACCES : 0;
        if (copy_.try_emplace(path, CopiedFile{std::move(info), {}, error}).second &&
            type != FileInfo::Type::link && error == 0) {
            queue_.push_back({path, type == FileInfo::Type::directory});
        }
    }

    void hire(std::size_t count) {
        constexpr std::size_t most_threads = 200;  // each holds a descriptor
        try {
            for (; count > 0 && threads_ < most_threads; --count, ++threads_) {
                std::thread([self = shared_from_this()] { self->work(); }).detach();
            }
        } catch (const std::system_error&) {
            if (threads_ == 0) {
                throw;
            }
        }
    }

    void give_up_on_stalls() {
        while (plan_.patience && !begun_.empty() &&
               elapsed_ - begun_.begin()->second.since >= *plan_.patience + tick) {
            copy_.at(begun_.begin()->second.path).error = ETIMEDOUT;
            begun_.erase(begun_.begin());
            --threads_;
        }
    }

    [[nodiscard]] Result perform(const Task& task) const {
        // The mount's server has been replaced in the middle of the read.
        const auto is_worth_repeating = [](int code) { return code == ECONNABORTED || code == ESTALE; };
        constexpr int most_tries = 3;
        for (int tries = 1;; ++tries) {
            try {
                if (!task.is_directory) {
                    return {plan_.tree->read(task.path)};
                }
                auto files = plan_.tree->list(task.path);
                return files ? Result{.files = std::move(*files)} : Result{.error = ENOENT};
            } catch (const Error& error) {
                if (tries == most_tries || !is_worth_repeating(error.code())) {
                    return {.error = error.code()};
                }
            }
        }
    }

    // The newest task first, so that a directory's files are read while its listing is still cached.
    void work() {
        std::unique_lock lock(mutex_);
        for (;;) {
            work_waiting_.wait(lock, [this] { return !queue_.empty() || is_done(); });
            if (is_done()) {
                finished_.notify_one();
                return;
            }
            Task task = std::move(queue_.back());
            queue_.pop_back();
            task.since = elapsed_;
            const std::uint64_t number = tasks_begun_++;
            begun_.emplace(number, task);
            lock.unlock();
            Result result = perform(task);
            lock.lock();
            if (begun_.erase(number) == 0) {
                return;
            }
            keep(task.path, std::move(result));
        }
    }

    void keep(const std::string& path, Result result) {
        CopiedFile& file = copy_.at(path);
        file.bytes = std::move(result.bytes);
        file.error = result.error;
        std::for_each(result.files.rbegin(), result.files.rend(), [&](const FileInfo& child) {
            if (const std::string below = join_path(path, child.name); plan_.wanted(below, child)) {
                add(below, child);
            }
        });
        if (!result.files.empty()) {
            work_waiting_.notify_all();
        }
    }

    const CopyPlan plan_;
    std::mutex mutex_;  // guards what follows; never held during a read
    std::condition_variable work_waiting_;
    std::condition_variable finished_;
    std::vector<Task> queue_;
    std::map<std::uint64_t, Task> begun_;  // the oldest first
    Duration elapsed_{};  // in whole ticks, so that being stopped or starved counts as only one
    std::uint64_t tasks_begun_ = 0;
    std::size_t threads_ = 0;
    Copy copy_;
};

}  // namespace

Copy copy_files(const CopyPlan& plan, const Copy& start) {
    return std::make_shared<Copier>(plan)->run(start);
}

}  // namespace rdmafs
