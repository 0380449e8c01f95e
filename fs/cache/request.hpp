#pragma once

#include <optional>
#include <utility>

#include "fs/cache/cache.hpp"

namespace rdmafs::cache {

// One caller's need, with one deadline. It asks queries in one of two ways.
//
// fetch() starts a query and names who is to get its result, so that many run side by side.
//
// ask() is for a step, which is plain sequential code about one file. Where an answer is not there yet, it
// throws Pending, and the step runs again from its start when the answer has come. So a step does nothing
// unrepeatable until it has all that it needs. What ask() returns stays the same while the request lives.
//
// The Context gives queries their meaning. It has a type Caller, and
//
//   static Subject subject_of(const Query&);
//   static std::string describe(const Query&);     for the log
//   Answer run(const Query&, Progress&);           on a worker; it may block, and throw Error
//
// A derived query has `void gather(Request&, Finish) const` instead, which runs once for all who ask. When it
// has fetched what it needs, it gives Finish the function that makes its answer on a worker. That answer
// lasts as long as those that it was made from.
template <class Context>
class Request : RequestState, public std::enable_shared_from_this<Request<Context>> {
public:
    using Step = std::function<void(Request&)>;
    using Caller = typename Context::Caller;
    template <class Answer>
    using Finish = std::function<void(std::function<Answer()>)>;

    Request(Cache& cache, Context& context, Caller caller)
        : context(context), caller(caller), cache_(cache) {}
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;
    ~Request() {
        for (const auto& [query, result] : asked_) {
            --query->holders;
        }
    }

    // One without a step lives for as long as it waits for a fetch.
    static std::shared_ptr<Request> create(Cache& cache, Context& context, Caller caller = {},
                                           Serial not_before = {}) {
        auto request = std::make_shared<Request>(cache, context, caller);
        cache.admit(*request, not_before);
        return request;
    }

    // Takes the step at once. It lets no Error out.
    static std::shared_ptr<Request> start(Cache& cache, Context& context, Step step, Caller caller = {}) {
        auto request = create(cache, context, caller);
        request->load = Load::single;
        request->step_ = std::move(step);
        request->take_step();
        return request;
    }

    Context& context;
    const Caller caller;
    bool cached_only = false;  // ask() throws Pending without starting any query

    [[nodiscard]] bool has_ended() const { return RequestState::has_ended; }
    void cancel() {
        RequestState::has_ended = true;
        step_ = nullptr;
    }

    // The receiver may be called before this returns.
    template <class Query>
    void fetch(const Query& query, Receiver&& receive) {
        cache_.fetch(state(), cached(query), std::move(receive));
    }

    template <class Query>
    const typename Query::Answer& ask(const Query& query) {
        return *static_cast<const typename Query::Answer*>(ask_cache(cached(query)));
    }

private:
    template <class Query>
    static constexpr bool is_derived = requires { &Query::gather; };

    template <class Query>
    struct Cached final : CachedQuery {
        using Answer = typename Query::Answer;

        static constexpr QueryKey::Type type{[](const void* left, const void* right) {
            return *static_cast<const Query*>(left) < *static_cast<const Query*>(right);
        }};

        explicit Cached(Query query) : query(std::move(query)) {
            lane = &Query::lane;
            subject = Context::subject_of(this->query);
            reuse = reuse_of<Query>();
            derived = is_derived<Query>;
        }

        const Query query;

        [[nodiscard]] std::string describe() const override { return Context::describe(query); }

        [[nodiscard]] bool is_fixed() const override {
            if constexpr (requires(Answer answer) { answer.is_fixed; }) {
                return static_cast<const Answer*>(result.answer.get())->is_fixed;
            }
            return false;
        }

        // This outlives its fetch, and its query never changes, so a worker may read that.
        void start(const RequestState& state) override {
            const auto& request = static_cast<const Request&>(state);
            Cache& cache = request.cache_;
            if constexpr (is_derived<Query>) {
                const auto own = create(cache, request.context, {}, request.not_before);
                own->wasted = request.wasted;
                fetch->gatherer = own->state();
                query.gather(*own, [this, &cache](std::function<Answer()> finish) {
                    cache.submit(*this, [finish = std::move(finish)](Progress&) {
                        return std::make_shared<const Answer>(finish());
                    });
                });
            } else {
                cache.submit(*this, [this, &context = request.context](Progress& progress) {
                    return std::make_shared<const Answer>(context.run(query, progress));
                });
            }
        }
    };

    std::shared_ptr<RequestState> state() { return {this->shared_from_this(), this}; }

    void take_step() {
        try {
            step_(*this);
            cancel();
        } catch (const Pending&) {
            is_suspended_ = true;
        }
    }

    const void* ask_cache(CachedQuery& query) {
        if (!asked_.contains(&query) && (!cached_only || cache_.is_known(*this, query))) {
            asked_[&query];
            ++query.holders;
            cache_.fetch(state(), query, [this, &query](const Result& result) {
                asked_[&query] = result;
                if (std::exchange(is_suspended_, false)) {
                    take_step();
                }
            });
        }
        const auto known = asked_.find(&query);
        if (known == asked_.end() || !known->second) {
            throw Pending{};
        }
        if (!known->second->answer) {
            throw Error(*known->second->error);
        }
        return known->second->answer.get();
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
    CachedQuery& cached(const Query& query) {
        QueryKey key{&Cached<Query>::type, is_private(reuse_of<Query>()) ? serial : Serial{}, &query};
        if (CachedQuery* known = cache_.find(key)) {
            return *known;
        }
        auto* made = new Cached<Query>(query);
        key.query = &made->query;
        return cache_.add(key, std::unique_ptr<CachedQuery>(made));
    }

    Cache& cache_;
    Step step_;
    bool is_suspended_ = false;
    std::map<CachedQuery*, std::optional<Result>> asked_;
};

}  // namespace rdmafs::cache
