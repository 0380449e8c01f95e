#pragma once

#include <map>

#include "fs/reports/engine.hpp"
#include "netlink/uevents.hpp"

namespace rdmafs {

// Feeds the history when nobody reads: devices from the kernel's notices and, under watch=, ports from polls
// and a verdict once a minute.
class Watcher {
public:
    explicit Watcher(Engine& engine);

    void notice(const DeviceNotice& notice);

    [[nodiscard]] Due next_poll() const { return next_poll_; }
    void poll_if_due();

private:
    struct Polls {
        bool whole = false;
        bool state_alone = false;
    };

    void poll(Request& request, cache::Serial began);
    void poll_port(Request& request, const Device& device, PortNumber port, bool with_counter);
    void start_explaining(const Device& device, PortNumber port);
    void sample_if_due();

    Engine& engine_;
    Due next_poll_;
    Due next_sample_;
    bool listing_ = false;
    bool sampling_ = false;
    std::map<PortId, Polls> under_way_;
};

}  // namespace rdmafs
