#pragma once

#include <map>

#include "formatters/rows/links.hpp"
#include "fs/reports/engine.hpp"
#include "netlink/uevents.hpp"

namespace rdmafs {

// Writes the history behind `events`: devices from the kernel's notices, ports from polls under watch=.
class Watcher {
public:
    explicit Watcher(Engine& engine);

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
        bool being_polled = false;
    };

    struct Observation {
        Link link;
        std::optional<std::uint64_t> times_down;
    };

    void poll(Request& request, cache::Serial began);
    void poll_port(Request& request, const Device& device, PortNumber port);
    void compare(PortHistory& history, const Observation& seen);

    Engine& engine_;
    Due next_poll_;
    bool listing_ = false;
    std::map<PortId, PortHistory> ports_;
};

}  // namespace rdmafs
