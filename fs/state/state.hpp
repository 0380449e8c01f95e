#pragma once

#include <functional>
#include <unordered_map>

#include "fs/state/cache.hpp"
#include "fs/state/traffic_meter.hpp"

namespace rdmafs {

class View;

// A file's whole contents. Those who read the same contents share them.
using Text = std::shared_ptr<const std::string>;

inline Text shared(std::string contents) {
    return std::make_shared<const std::string>(std::move(contents));
}

// What the FUSE session counts, for daemon/stats.
struct SessionCounts {
    std::uint64_t requests = 0;
    std::uint64_t nodes = 0;
    std::uint64_t open_files = 0;
    std::uint64_t snapshot_bytes = 0;
};

// The cached state of one host. One thread runs its loop: it waits on fd() until next_wakeup(), then
// calls attend(). Only that thread may touch it, and nothing that it does blocks.
class State {
public:
    using Step = std::function<void(View&)>;
    enum class Freshness { by_ttl, fresh };

    // See Workers for `withheld`.
    State(Environment& environment, Journal journal, const std::vector<int>& withheld = {});
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { workers.stop(); }

    // Runs the step now, and again from its start each time that the answers it lacked have arrived.
    // So a step has no effects until it has all that it needs. It lets no Error out.
    std::shared_ptr<Inquiry> run(Step step, Freshness freshness = Freshness::by_ttl);

    [[nodiscard]] int fd() const { return workers.fd(); }
    [[nodiscard]] Due next_wakeup() const;
    void attend(bool fd_is_readable);

    // Makes sure of a sweep soon, which gives memory back.
    void note_activity();
    std::function<void()> after_sweep;

    Environment& environment;
    Journal journal;
    Workers workers;
    Cache cache;
    TrafficMeter traffic;
    SessionCounts session;
    std::unordered_map<std::string, std::weak_ptr<const std::string>> renderings;  // the newest of each table

private:
    Due next_sweep_;
};

}  // namespace rdmafs
