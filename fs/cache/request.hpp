#pragma once

#include <any>
#include <list>
#include <utility>

#include "fs/cache/cache.hpp"

namespace rdmafs::cache {

// What a request was told about one query.
template <class Answer>
struct Told {
    std::shared_ptr<const Answer> answer;
    std::shared_ptr<const Error> error;

    [[nodiscard]] const Answer& get() const {
        if (error) {
            throw Error(*error);
        }
        return *answer;
    }
};

// One caller's need, from its first step to its last. The step is plain sequential code that asks queries.
// Where an answer is not there yet, ask() starts the query and throws Pending, and the step runs again from
// its start when the answer has come. So a step does nothing unrepeatable until it has all that it needs.
// What ask() returns stays valid, and the same, for as long as the request lives.
//
// The Context gives queries their meaning. It has a type Caller, and
//
//   static Subject subject_of(const Query&);
//   static std::string describe(const Query&);                   for the log
//   Answer run(const Query&, Progress&);                         on a worker; it may block, and throw Error
//   vector<Outcome<Answer>> run(const vector<Query>&, Progress&);    the same, for ask_together()
//
// A derived query has `std::function<Answer()> gather(Request&) const` instead. That is a step, taken once
// for all who ask, and what it returns runs on a worker. Its answer lasts as long as those that it was
// made from.
template <class Context>
class Request : RequestState, public std::enable_shared_from_this<Request<Context>> {
public:
    using Step = std::function<void(Request&)>;
    using Caller = typename Context::Caller;

    Request(Cache& cache, Context& context, Caller caller)
        : context(context), caller(caller), cache_(cache) {}

    // Takes the first step at once. A step lets no Error out.
    static std::shared_ptr<Request> start(Cache& cache, Context& context, Step step, Caller caller = {},
                                          Serial not_before = {}) {
        auto request = create(cache, context, std::move(step), caller, not_before);
        cache.take_step(request->state());
        return request;
    }

    Context& context;
    const Caller caller;
    bool cached_only = false;  // throw Pending without starting any query

    [[nodiscard]] bool has_ended() const { return !step; }
    void cancel() { step = nullptr; }

    template <class Query>
    const typename Query::Answer& ask(const Query& query) {
        Slot<Query>& slot = slot_of(query);
        if (needs_job(slot)) {
            start_job(slot);
        }
        const auto known = slot.held.find(serial);
        if (known == slot.held.end()) {
            throw Pending{};
        }
        return known->second.get();
    }

    // Starts a query that the step is sure to ask, so that it runs beside those that come before it.
    template <class Query>
    void ask_ahead(const Query& query) {
        if (Slot<Query>& slot = slot_of(query); needs_job(slot)) {
            start_job(slot);
        }
    }

    // Has one job run all of these that are not known yet, and gives their outcomes in the same order.
    template <class Query>
    std::vector<const Told<typename Query::Answer>*> ask_together(const std::vector<const Query*>& queries) {
        std::vector<Slot<Query>*> slots;
        std::vector<Slot<Query>*> missing;
        slots.reserve(queries.size());
        for (const Query* query : queries) {
            if (needs_job(*slots.emplace_back(&slot_of(*query)))) {
                missing.push_back(slots.back());
            }
        }
        if (!missing.empty()) {
            start_batch(missing);
        }
        std::vector<const Told<typename Query::Answer>*> outcomes;
        outcomes.reserve(slots.size());
        for (const Slot<Query>* slot : slots) {
            const auto known = slot->held.find(serial);
            wait_if(known == slot->held.end());
            outcomes.push_back(&known->second);
        }
        return outcomes;
    }

    // Where a step keeps work that it has finished, so as not to do it again in its next run. There is one
    // of each type, which starts empty.
    template <class Notes>
    Notes& notes() {
        for (std::any& each : notes_) {
            if (auto* found = std::any_cast<Notes>(&each)) {
                return *found;
            }
        }
        return notes_.emplace_back().template emplace<Notes>();
    }

    // Of the query's last run, or ETIMEDOUT if its present one has stalled; otherwise 0. It asks nothing.
    template <class Query>
    int last_errno_of(const Query& query) {
        const auto& slots = shelf<Query>().slots;
        const auto slot = slots.find(Key<const Query&>{Serial{}, query});
        return slot == slots.end() ? 0 : slot->second.logged_errno;
    }

    // Visits every item even if some must wait, so that their queries run side by side.
    template <class Items, class Visit>
    void each(const Items& items, const Visit& visit) {
        bool waiting = false;
        for (auto& item : items) {
            waiting = must_wait([&] { visit(item); }) || waiting;
        }
        wait_if(waiting);
    }

    template <class... Parts>
    void together(const Parts&... parts) {
        bool waiting = false;
        ((waiting = must_wait(parts) || waiting), ...);
        wait_if(waiting);
    }

    // Whether the part ran to its end. A query's failure is never lost by this: it stays in `failures`.
    template <class Part>
    bool attempt(const Part& part) {
        try {
            part();
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    template <class... Parts>
    void attempt_each(const Parts&... parts) {
        together([&] { attempt(parts); }...);
    }

    using RequestState::failures;
    using RequestState::serial;

    // An error is never shown as nothing.
    void fail_unless(bool something_was_read) const {
        if (!something_was_read && !failures.empty()) {
            throw Error(failures.begin()->second);
        }
    }

private:
    template <class Query>
    struct Slot final : Entry {
        using Answer = typename Query::Answer;
        const Query* query = nullptr;
        std::shared_ptr<const Answer> answer;
        std::map<Serial, Told<Answer>> held;

        [[nodiscard]] std::string describe() const override { return Context::describe(*query); }
        void tell(Serial request, std::shared_ptr<const Error> failure) override {
            held[request] = {answer, std::move(failure)};
        }
        void forget(Serial request) override { held.erase(request); }
        [[nodiscard]] bool is_held() const override { return !held.empty(); }
        void drop_answer() override { answer.reset(); }
    };

    // The serial is that of the request, for a query whose answer is not reused.
    template <class Query>
    struct Key {
        Serial request;
        Query query;
    };

    // Lets a query be looked up without a copy of it, which would allocate.
    struct KeyOrder {
        using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
        bool operator()(const auto& left, const auto& right) const {
            return left.request != right.request ? left.request < right.request : left.query < right.query;
        }
    };

    template <class Query>
    struct ShelfOf final : Shelf {
        std::map<Key<Query>, Slot<Query>, KeyOrder> slots;

        void erase_if(const std::function<bool(Entry&)>& is_done_with) override {
            for (auto slot = slots.begin(); slot != slots.end();) {
                slot = is_done_with(slot->second) ? slots.erase(slot) : std::next(slot);
            }
        }
    };

    template <class Query>
    static constexpr bool is_derived =
        requires(const Query& query, Request& request) { query.gather(request); };

    static std::shared_ptr<Request> create(Cache& cache, Context& context, Step step, Caller caller,
                                           Serial not_before) {
        auto request = std::make_shared<Request>(cache, context, caller);
        cache.admit(*request, not_before);
        request->step = [self = request.get(), step = std::move(step)] { step(*self); };
        return request;
    }

    std::shared_ptr<RequestState> state() { return {this->shared_from_this(), this}; }

    template <class Query>
    ShelfOf<Query>& shelf() {
        const std::size_t number = Shelf::number_of<ShelfOf<Query>>();
        auto& shelves = cache_.shelves_;
        if (shelves.size() <= number) {
            shelves.resize(number + 1);
        }
        if (!shelves[number]) {
            shelves[number] = std::make_unique<ShelfOf<Query>>();
        }
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): the number tells the type
        return static_cast<ShelfOf<Query>&>(*shelves[number]);
    }

    template <class Query>
    static constexpr Reuse reuse_of() {
        if constexpr (requires { Query::reuse; }) {
            return Query::reuse;
        } else {
            return Reuse::ttl;
        }
    }

    template <class Query>
    Slot<Query>& slot_of(const Query& query) {
        constexpr Reuse reuse = reuse_of<Query>();
        const Key<const Query&> key{reuse == Reuse::never || reuse == Reuse::command ? serial : Serial{},
                                    query};
        auto& slots = shelf<Query>().slots;
        auto position = slots.lower_bound(key);
        if (position == slots.end() || KeyOrder()(key, position->first)) {
            position = slots.try_emplace(position, {key.request, query});
            Slot<Query>& slot = position->second;
            slot.query = &position->first.query;
            slot.subject = Context::subject_of(query);
            slot.reuse = reuse;
            slot.derived = is_derived<Query>;
        }
        return position->second;
    }

    // Otherwise the request has been told the outcome, or waits for it.
    template <class Query>
    bool needs_job(Slot<Query>& slot) {
        if (slot.held.contains(serial) || slot.waits.contains(serial) || cache_.tell_if_known(*this, slot) ||
            cached_only) {
            return false;
        }
        if (slot.job) {
            cache_.join(state(), slot);
        }
        return !slot.job;
    }

    // A slot outlives its job, and its query never changes, so a worker may read that.
    template <class Query, class Compute>
    static Job::Work work_for(Slot<Query>& slot, Compute compute) {
        return [&slot, compute = std::move(compute)](Progress& progress) {
            return [&slot, answer = std::make_shared<const typename Query::Answer>(compute(progress))] {
                slot.answer = answer;
                if constexpr (requires { answer->is_fixed; }) {
                    slot.reuse = answer->is_fixed ? Reuse::long_term : reuse_of<Query>();
                }
            };
        };
    }

    template <class Query>
    void start_job(Slot<Query>& slot) {
        const std::shared_ptr<Job> job = cache_.begin(state(), {&slot}, Query::lane);
        if (!job) {
            return;
        }
        if constexpr (is_derived<Query>) {
            const auto gather = [&slot](Request& own) {
                const std::shared_ptr<Job> gathered = slot.job;
                try {
                    own.cache_.submit(gathered, work_for(slot, [finish = slot.query->gather(own)](Progress&) {
                                          return finish();
                                      }));
                } catch (const Error& error) {
                    own.cache_.fail(gathered, error);
                } catch (const std::bad_alloc&) {
                    own.cache_.fail(gathered, Error(ENOMEM, "out of memory"));
                }
            };
            job->gatherer = create(cache_, context, gather, {}, not_before)->state();
            job->gatherer->wasted = wasted;
            cache_.ready_.push_back(job->gatherer);
        } else {
            cache_.submit(job, work_for(slot, [&slot, &runner = context](Progress& progress) {
                              return runner.run(*slot.query, progress);
                          }));
        }
    }

    template <class Query>
    void start_batch(const std::vector<Slot<Query>*>& slots) {
        using Answer = typename Query::Answer;
        const std::shared_ptr<Job> job = cache_.begin(state(), {slots.begin(), slots.end()}, Query::lane);
        if (!job) {
            return;
        }
        cache_.submit(job, [slots, &runner = context](Progress& progress) {
            std::vector<Query> queries;
            queries.reserve(slots.size());
            for (const Slot<Query>* slot : slots) {
                queries.push_back(*slot->query);
            }
            return [slots, outcomes = runner.run(queries, progress)] {
                for (std::size_t at = 0; at < slots.size(); ++at) {
                    if (const auto* answer = std::get_if<Answer>(&outcomes.at(at))) {
                        slots[at]->answer = std::make_shared<const Answer>(*answer);
                    } else {
                        slots[at]->error = std::make_shared<const Error>(std::get<Error>(outcomes[at]));
                    }
                }
            };
        });
    }

    template <class Part>
    static bool must_wait(const Part& part) {
        try {
            part();
            return false;
        } catch (const Pending&) {
            return true;
        }
    }

    static void wait_if(bool waiting) {
        if (waiting) {
            throw Pending{};
        }
    }

    Cache& cache_;
    std::list<std::any> notes_;
};

}  // namespace rdmafs::cache
