#pragma once

#include <type_traits>

#include "fs/state/state.hpp"
#include "fs/state/tally.hpp"

namespace rdmafs {

// The host as one request sees it. Asking for something returns it, throws its Error, or throws Pending.
// What it returns stays valid, and the same, until the request ends.
class View {
public:
    View(State& state, const std::shared_ptr<Inquiry>& inquiry) : state(state), inquiry_(inquiry) {}

    State& state;
    // Names the file being read, so that its readers can share one rendering.
    std::uint64_t file = 0;
    // Throw Pending without starting any query.
    bool cached_only = false;

    [[nodiscard]] const Host& host() const { return state.environment.host; }
    [[nodiscard]] const Settings& settings() const { return state.environment.settings; }

    // `query` runs on a worker, after this step has been abandoned: it may refer to what this view
    // has returned, and must hold anything else by value.
    template <class Query, class Value = std::invoke_result_t<Query, Probe&>>
    const Value& ask(const Question& question, Query query) {
        const Answer* answer = state.cache.find(*inquiry_, question);
        if (answer == nullptr) {
            answer = start(question, [query = std::move(query)](Probe& probe) -> std::shared_ptr<const void> {
                return std::make_shared<const Value>(query(probe));
            });
        }
        return *static_cast<const Value*>(value_of(*answer));
    }

    // Formats on a worker, once for all readers of this file who were given the same answers.
    // `version` stands for whatever else the text depends on.
    Text render(std::function<std::string(Probe&)> format, std::uint64_t version = 0);

    // Visits every item even if some must wait, so that their queries run side by side.
    template <class Items, class Visit>
    void each(const Items& items, const Visit& visit) {
        bool waiting = false;
        for (const auto& item : items) {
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

private:
    template <class Part>
    static bool must_wait(const Part& part) {
        try {
            part();
            return false;
        } catch (const Pending&) {
            return true;
        }
    }

    static void wait_if(bool waiting);
    static const void* value_of(const Answer& answer);
    const Answer* start(const Question& question, Fetch fetch);

    const std::shared_ptr<Inquiry>& inquiry_;
};

}  // namespace rdmafs
