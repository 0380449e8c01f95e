#pragma once

#include <map>
#include <unordered_map>

#include "fs/state/journal.hpp"
#include "fs/state/lanes.hpp"

namespace rdmafs {

// Decoded answers, with one query in flight for each, deadlines and back-off.
// It belongs to the thread that runs the loop, and has no lock.
class Cache {
public:
    struct Counts {
        std::uint64_t hits = 0;
        std::uint64_t misses = 0;
        std::uint64_t failures = 0;
        std::uint64_t timeouts = 0;
    };

    Cache(Environment& environment, Workers& workers, Journal& journal);

    // The answer, which may be a remembered failure; or nullptr.
    const Answer* find(Inquiry& inquiry, const Question& question);

    // After find() has missed: joins or starts the query, and makes the inquiry wait for it.
    // If the query is stuck already, or would queue behind stuck ones, returns ETIMEDOUT instead.
    const Answer* start(const std::shared_ptr<Inquiry>& inquiry, const Question& question, Fetch fetch);

    // Outdates the answers about one device, or about the host as a whole, and those under way.
    void invalidate(std::optional<DeviceIndex> scope);

    Serial next_serial() { return Serial{++serials_}; }

    [[nodiscard]] Due next_deadline() const;
    void time_out_overdue();

    // Drops what has expired. Returns when there will be more to drop that is worth waking for.
    Due sweep();

    [[nodiscard]] const Counts& counts() const { return counts_; }

private:
    struct Entry {
        std::shared_ptr<const Answer> answer;
        TimePoint expires;
        Keep keep{};
        unsigned failures = 0;  // in a row
        int logged_errno = 0;
    };

    [[nodiscard]] Serial oldest_usable(const Inquiry& inquiry, const Question& question) const;
    [[nodiscard]] Duration lifetime(Keep keep) const;
    std::shared_ptr<const Answer> time_out(Flight& flight);
    void land(Flight& flight, std::optional<Answer> answer);
    void remember(const Flight& flight, const std::shared_ptr<const Answer>& answer);

    Environment& environment_;
    Journal& journal_;
    Lanes lanes_;
    std::unordered_map<std::string, Entry> entries_;
    std::unordered_map<std::string, std::shared_ptr<Flight>> flights_;
    std::map<std::optional<DeviceIndex>, Serial> invalidated_;
    Due next_deadline_;
    std::uint64_t serials_ = 0;
    Counts counts_;
};

}  // namespace rdmafs
