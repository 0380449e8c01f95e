#pragma once

#include <deque>
#include <list>
#include <variant>

#include "fs/cache/request.hpp"
#include "tests/unit/support.hpp"

// The cache with no RDMA, no threads and no real time.
namespace rdmafs::test::fake {

using namespace std::chrono_literals;
using cache::Reuse;
using cache::Subject;

inline constexpr Duration for_ever = 1000h;
inline constexpr cache::Lane two_wide;
inline constexpr cache::Lane another;
inline constexpr cache::Lane one_wide{.width = 1};
inline constexpr cache::Lane one_for_all{.width = 1, .shared = true};
inline constexpr cache::Lane computing{.can_stall = false};

inline constexpr Subject sick{0};
inline constexpr Subject healthy{1};

// Its answer is the number of the run that gave it.
template <const cache::Lane& Lane = two_wide, Reuse HowLong = Reuse::ttl>
struct Number {
    using Answer = int;
    static constexpr const cache::Lane& lane = Lane;
    static constexpr Reuse reuse = HowLong;
    Subject subject = sick;
    int topic = 0;
    auto operator<=>(const Number&) const = default;
};

struct FixedWhenEven {
    struct Answer {
        explicit Answer(int number) : run(number), is_fixed(number % 2 == 0) {}
        int run;
        bool is_fixed;
    };
    static constexpr const cache::Lane& lane = two_wide;
    Subject subject = sick;
    int topic = 0;
    auto operator<=>(const FixedWhenEven&) const = default;
};

// How a run goes.
struct Plan {
    Duration takes{};
    int fails_with = 0;
    Duration progress_every = for_ever;
};

class World {
public:
    using Caller = std::monostate;
    using Request = cache::Request<World>;

    struct Run {
        Subject subject{};
        int topic = 0;
        const cache::Lane* lane = nullptr;
        TimePoint began;
        Plan plan;
    };

    // A step's result: a number, or a negative errno.
    struct Result {
        std::optional<int> value;
        Duration took{};
    };

    explicit World(Duration ttl = 250ms, Duration timeout = 2s)
        : cache({ttl, timeout, [this] { return now; },
                 [this](const auto& task, cache::Load load) { submit(task, load); },
                 [this](bool, const std::string& message) { log.push_back(message); }}) {}

    TimePoint now{1h};
    std::map<Subject, Plan> plans;
    std::function<Plan(Subject)> plan_for = [this](Subject subject) { return plans[subject]; };
    std::vector<Run> runs;
    std::vector<cache::Load> loads;  // of each task that a worker was given
    std::size_t most_threads = SIZE_MAX;
    Strings log;
    cache::Cache cache;
    std::shared_ptr<Request> last_request;

    const Result& begin(const std::function<int(Request&)>& step) {
        Result& result = results_.emplace_back();
        last_request = Request::start(cache, *this, [this, step, &result, began = now](Request& request) {
            REQUIRE_FALSE(result.value.has_value());
            try {
                result.value = step(request);
            } catch (const Error& error) {
                result.value = -error.code();
            }
            result.took = now - began;
        });
        pass({});
        return result;
    }

    template <class Query = Number<>>
    const Result& begin_asking(const Query& query = {}) {
        return begin([query](Request& request) { return request.ask(query); });
    }

    Result wait(const Result& result) {
        for (const TimePoint limit = now + 1h; !result.value;) {
            REQUIRE(now < limit);
            pass(std::max(next_event().value_or(limit), now) - now);
        }
        return result;
    }

    template <class Query = Number<>>
    int read(const Query& query = {}) {
        return *wait(begin_asking(query)).value;
    }

    // Runs the loop as a server does.
    void pass(Duration time) {
        const TimePoint until = now + time;
        for (Due next = now; next && *next <= until; next = next_event()) {
            now = std::max(now, *next);
            for (auto task = tasks_.begin(); task != tasks_.end();) {
                if (task->ends <= now) {
                    task->completion();
                    task = tasks_.erase(task);
                    continue;
                }
                if (task->next_progress <= now) {
                    task->progress->note();
                    task->next_progress = now + task->progress_every;
                }
                ++task;
            }
            start_tasks();
            cache.attend();
        }
        now = until;
    }

    // As under SIGSTOP: neither the loop nor the workers get on.
    void pause(Duration time) {
        now += time;
        for (Task& task : tasks_) {
            task.ends += time;
            task.next_progress += time;
        }
    }

    // Ends every run now.
    void unstall() {
        for (Task& task : tasks_) {
            task.ends = now;
        }
        pass({});
    }

    [[nodiscard]] std::size_t threads() const { return tasks_.size(); }

    template <class Query>
    static Subject subject_of(const Query& query) {
        return query.subject;
    }

    template <class Query>
    static std::string describe(const Query& query) {
        return query.subject == sick ? "sick" : "other";
    }

    template <class Query>
    int run(const Query& query, cache::Progress& progress) {
        const Plan plan = plan_for(query.subject);
        runs.push_back({query.subject, query.topic, &Query::lane, now, plan});
        tasks_.back() = {now + plan.takes, now + plan.progress_every, plan.progress_every, &progress};
        if (plan.fails_with != 0) {
            throw Error(plan.fails_with, "unwell");
        }
        return static_cast<int>(runs.size());
    }

private:
    struct Task {
        TimePoint ends;
        TimePoint next_progress = TimePoint::max() - 2 * for_ever;
        Duration progress_every{};
        cache::Progress* progress = nullptr;
        std::function<void()> completion;
    };

    using Work = std::function<std::function<void()>()>;

    void submit(const Work& work, cache::Load load) {
        loads.push_back(load);
        queued_.push_back(work);
        start_tasks();
    }

    void start_tasks() {
        for (; !queued_.empty() && tasks_.size() < most_threads; queued_.pop_front()) {
            tasks_.push_back({now});
            std::function<void()> completion = queued_.front()();
            tasks_.back().completion = std::move(completion);
        }
    }

    [[nodiscard]] Due next_event() const {
        Due next = cache.next_wakeup();
        for (const Task& task : tasks_) {
            next = sooner(next, std::min(task.ends, task.next_progress));
        }
        return next;
    }

    std::deque<Work> queued_;
    std::list<Task> tasks_;
    std::deque<Result> results_;
};

// A derived query: how many of some subjects answered a chain of queries, each in a lane of its own.
struct Count {
    using Answer = int;
    static constexpr const cache::Lane& lane = computing;
    static constexpr Subject subject = Subject::host;
    std::vector<Subject> subjects;
    int* gatherings = nullptr;
    auto operator<=>(const Count&) const = default;

    void gather(World::Request& request, const World::Request::Finish<int>& finish) const {
        const auto answered = std::make_shared<std::map<Subject, int>>();
        const auto ended = std::make_shared<std::size_t>(0);
        const auto end = [this, answered, ended, finish] {
            if (++*ended == subjects.size()) {
                if (gatherings != nullptr) {
                    ++*gatherings;
                }
                finish([answered] {
                    return static_cast<int>(
                        std::ranges::count_if(*answered, [](const auto& each) { return each.second == 3; }));
                });
            }
        };
        for (const Subject each : subjects) {
            const auto then = [answered, each](const std::function<void()>& next) {
                return [=](const cache::Result& result) {
                    (*answered)[each] += result.answer ? 1 : 0;
                    next();
                };
            };
            const auto third = [=, &request] { request.fetch(Number<one_wide>{each}, then(end)); };
            const auto second = [=, &request] { request.fetch(Number<another>{each}, then(third)); };
            request.fetch(Number<two_wide>{each}, then(second));
        }
    }
};

}  // namespace rdmafs::test::fake
