#include "fs/state/cache.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmafs {
namespace {

using namespace std::chrono_literals;

// How long a failure's history counts towards back-off, and keeps it from being logged again.
constexpr Duration failure_memory = 10min;

Duration back_off(unsigned failures) {
    constexpr std::array<Duration, 4> steps{250ms, 1s, 4s, 5s};
    return steps.at(std::min<std::size_t>(failures, steps.size()) - 1);
}

std::optional<DeviceIndex> scope_of(const Question& question) {
    return question.device != nullptr ? std::optional(question.device->index) : std::nullopt;
}

bool is_private(Keep keep) {
    return keep == Keep::once || keep == Keep::command;
}

std::string key_of(const Inquiry& inquiry, const Question& question) {
    std::string key = question.device != nullptr ? std::to_string(raw(question.device->index)) : "";
    if (is_private(question.keep)) {
        key += '#' + std::to_string(raw(inquiry.began));
    }
    return key.append(" ").append(question.topic);
}

void release(Flight& flight, const std::shared_ptr<const Answer>& answer, bool to_all) {
    for (const Flight::Waiter& waiter : std::exchange(flight.waiters, {})) {
        Inquiry& inquiry = *waiter.inquiry;
        if (answer && inquiry.resume && (to_all || waiter.takes_answer)) {
            inquiry.tell(flight.key, answer);
        }
        if (--inquiry.awaited == 0 && inquiry.resume) {
            const auto resume = inquiry.resume;  // which may end the inquiry, and so itself
            resume(waiter.inquiry);
        }
    }
}

}  // namespace

Cache::Cache(Environment& environment, Workers& workers, Journal& journal)
    : environment_(environment),
      journal_(journal),
      lanes_(environment, workers,
             [this](Flight& flight, std::optional<Answer> answer) { land(flight, std::move(answer)); }) {}

Serial Cache::oldest_usable(const Inquiry& inquiry, const Question& question) const {
    if (question.keep == Keep::long_term) {
        return Serial{};
    }
    const auto invalidation = invalidated_.find(scope_of(question));
    return std::max(inquiry.fresh ? inquiry.began : Serial{},
                    invalidation == invalidated_.end() ? Serial{} : invalidation->second);
}

const Answer* Cache::find(Inquiry& inquiry, const Question& question) {
    std::string key = key_of(inquiry, question);
    if (const auto told = inquiry.answers.find(key); told != inquiry.answers.end()) {
        return told->second;
    }
    const auto entry = entries_.find(key);
    if (entry == entries_.end() || !entry->second.answer || entry->second.expires <= environment_.now()) {
        return nullptr;
    }
    const std::shared_ptr<const Answer>& answer = entry->second.answer;
    // Back-off holds even for those who want everything fresh.
    if (answer->inputs != question.inputs ||
        (!answer->error && answer->asked < oldest_usable(inquiry, question))) {
        return nullptr;
    }
    ++counts_.hits;
    return inquiry.tell(std::move(key), answer);
}

const Answer* Cache::start(const std::shared_ptr<Inquiry>& inquiry, const Question& question, Fetch fetch) {
    const std::string key = key_of(*inquiry, question);
    const auto existing = flights_.find(key);
    const bool is_new = existing == flights_.end();
    const std::shared_ptr<Flight> flight = is_new ? std::make_shared<Flight>() : existing->second;
    if (is_new) {
        flight->key = key;
        flight->subject =
            question.device != nullptr ? question.device->name + ": " + question.topic : question.topic;
        flight->device = scope_of(question);
        flight->lane = question.lane;
        flight->keep = question.keep;
        flight->asked = next_serial();
        flight->inputs = question.inputs;
        flight->fetch = std::move(fetch);
    }

    const TimePoint deadline = lanes_.deadline(*flight);
    if (deadline <= environment_.now()) {
        return inquiry->tell(key, time_out(*flight));
    }
    next_deadline_ = sooner(next_deadline_, deadline);
    ++inquiry->awaited;
    flight->waiters.push_back({inquiry, !flight->overdue && flight->inputs == question.inputs &&
                                            flight->asked >= oldest_usable(*inquiry, question)});
    if (is_new) {
        ++counts_.misses;
        if (const auto stale = entries_.find(key); stale != entries_.end()) {
            stale->second.answer.reset();  // before its successor is built, since it may be large
        }
        flights_.emplace(key, flight);
        lanes_.add(flight);
    }
    return nullptr;
}

std::shared_ptr<const Answer> Cache::time_out(Flight& flight) {
    ++counts_.timeouts;
    const Error error(ETIMEDOUT,
                      fmt::format("no answer within {:g} s",
                                  std::chrono::duration<double>(environment_.settings.timeout).count()));
    if (flight.running && !std::exchange(flight.overdue, true)) {
        journal_.log(Severity::error,
                     fmt::format("{}: stalled, {}; readers get ETIMEDOUT", flight.subject, error.what()));
    }
    return std::make_shared<const Answer>(Answer{.error = error, .asked = flight.asked});
}

void Cache::invalidate(std::optional<DeviceIndex> scope) {
    invalidated_[scope] = next_serial();
}

Due Cache::next_deadline() const {
    return flights_.empty() ? std::nullopt : next_deadline_;
}

void Cache::time_out_overdue() {
    const TimePoint now = environment_.now();
    if (!next_deadline_ || *next_deadline_ > now) {
        return;
    }
    next_deadline_.reset();
    std::vector<std::shared_ptr<Flight>> overdue;
    for (const auto& [key, flight] : flights_) {
        if (flight->waiters.empty()) {
            continue;
        }
        if (const TimePoint deadline = lanes_.deadline(*flight); deadline > now) {
            next_deadline_ = sooner(next_deadline_, deadline);
        } else {
            overdue.push_back(flight);
        }
    }
    for (const auto& flight : overdue) {
        if (!flight->running) {  // a write that was refused must not happen later
            lanes_.withdraw(*flight);
            flights_.erase(flight->key);
        }
        release(*flight, time_out(*flight), true);
    }
}

void Cache::land(Flight& flight, std::optional<Answer> answer) {
    flights_.erase(flight.key);
    if (!answer) {
        return;
    }
    const auto shared = std::make_shared<const Answer>(std::move(*answer));
    if (flight.keep == Keep::command) {
        invalidate(flight.device);
    }
    if (shared->error && shared->error->is_removal()) {
        invalidate(std::nullopt);
    } else if (flight.overdue) {
        journal_.log(Severity::notice, fmt::format("{}: no longer stalled ({})", flight.subject,
                                                   shared->error ? shared->error->what() : "done"));
    } else if (!is_private(flight.keep)) {
        remember(flight, shared);
    }
    release(flight, shared, false);
}

Duration Cache::lifetime(Keep keep) const {
    const Duration ttl = environment_.settings.ttl;
    if (keep == Keep::long_term) {
        return 10min;
    }
    return keep == Keep::structure && ttl > Duration() ? std::max<Duration>(ttl, 1s) : ttl;
}

void Cache::remember(const Flight& flight, const std::shared_ptr<const Answer>& answer) {
    Entry& entry = entries_[flight.key];
    const std::optional<Error>& trouble = answer->error ? answer->error : answer->setback;
    const int code = trouble ? trouble->code() : 0;
    if (std::exchange(entry.logged_errno, code) != code) {
        journal_.log(trouble ? Severity::error : Severity::notice,
                     fmt::format("{}: {}", flight.subject, trouble ? trouble->what() : "readable again"));
    }
    entry.failures = answer->error ? entry.failures + 1 : 0;
    counts_.failures += answer->error ? 1U : 0U;
    entry.answer = answer;
    entry.keep = flight.keep;
    entry.expires = environment_.now() + (answer->error ? back_off(entry.failures) : lifetime(flight.keep));
}

Due Cache::sweep() {
    const TimePoint now = environment_.now();
    Due next;
    std::erase_if(entries_, [&](const auto& item) {
        const Entry& entry = item.second;
        if (entry.logged_errno != 0) {
            return entry.expires + failure_memory <= now;
        }
        if (entry.expires > now && entry.keep != Keep::long_term) {
            next = sooner(next, entry.expires);
        }
        return entry.expires <= now;
    });
    if (!next && flights_.empty()) {
        invalidated_.clear();  // nothing is left that they could outdate
    }
    return next;
}

}  // namespace rdmafs
