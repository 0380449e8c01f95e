#pragma once

#include <map>

#include "fs/state/state.hpp"
#include "netlink/uevents.hpp"

namespace rdmafs {

// Writes the history behind `events`: devices from the kernel's notices, ports from polls under watch=.
class Watcher {
public:
    explicit Watcher(State& state);

    void notice(const DeviceNotice& notice);

    [[nodiscard]] Due next_poll() const { return next_poll_; }
    void poll_if_due();

private:
    // The last that was known of each; a failed query changes nothing.
    struct PortHistory {
        std::optional<PortState> state;
        std::optional<double> rate;
        std::optional<std::uint64_t> times_down;
        bool fall_seen = false;  // one rise of link_downed is accounted for by a state event
    };

    struct Observation {
        Link link;
        bool complete = false;
        std::optional<std::uint64_t> times_down;
    };

    void poll(View& view);
    PortHistory compare(PortHistory history, const Observation& seen);

    State& state_;
    Due next_poll_;
    std::shared_ptr<Inquiry> polling_;
    std::map<PortId, PortHistory> ports_;
};

}  // namespace rdmafs
