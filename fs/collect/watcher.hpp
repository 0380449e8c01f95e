#pragma once

#include "fs/collect/gatherer.hpp"

namespace rdmafs {

// Feeds the history when nobody reads: devices from the kernel's notices and, under watch=, samples.
class Watcher {
public:
    explicit Watcher(Engine& engine);

    // Judges the node once, so that what happens next is seen as a change, whenever someone reads.
    // The store's past comes before that, and the first recorded sample after it.
    void look(const std::function<void()>& done);
    [[nodiscard]] Duration longest_look() const;
    // Waits for a moment at most, until what is known is on disk.
    void finish() const;

    void notice(const DeviceNotice& notice);

    [[nodiscard]] Due next_poll() const { return next_poll_; }
    void poll_if_due();

    [[nodiscard]] bool is_busy() const { return under_way_ > 0; }

private:
    [[nodiscard]] std::shared_ptr<Request> request() const;
    // `done` is called on the loop, once the sample has been remembered. `keep` is called on a worker.
    using Done = std::function<void(const Sample&)>;
    using Keep = std::function<void(const Sample&, const Past&)>;
    void sample(const Need& need, Done done = {}, Keep keep = {});
    void react(const Sample& sample, const News& news);
    void record(Done done);
    [[nodiscard]] Part parts_to_poll(TimePoint now);
    [[nodiscard]] Part parts_to_record();
    void poll_each_device();
    void read_cables_if_due(TimePoint now);

    Engine& engine_;
    Due next_poll_;
    Due next_verdict_;
    Due next_errors_;
    Due next_cables_;
    TimePoint extra_readings_paid_;  // of the cables, each of which is paid for with an hour
    std::optional<std::size_t> ports_down_;
    bool has_link_changed_ = false;
    // In recorded samples, how long until those parts are next due.
    unsigned until_errors_ = 0;
    unsigned until_the_rest_ = 0;
    unsigned until_partitions_ = 0;
    bool has_new_ports_ = false;  // that may have other partitions
    bool is_polling_ = false;
    std::size_t under_way_ = 0;
    std::set<DeviceIndex> polled_alone_;
};

}  // namespace rdmafs
