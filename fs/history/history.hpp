#pragma once

#include <set>

#include "fs/history/carrier_times.hpp"
#include "fs/history/journal.hpp"
#include "fs/history/remember.hpp"

namespace rdmafs {

// The journal and the past of one host. It is made before the serving process is, and each of those goes on
// where the last one stopped.
class History {
public:
    explicit History(Journal::Sink sink = {});

    // On a worker. `then` is shown the past, and keeps every other sample waiting meanwhile.
    News remember(const Sample& sample, const Settings& settings,
                  const std::function<void(const Past&)>& then = {});

    // These three never wait for that. What is heard reaches the past with the next call of the others.
    void hear(const DeviceNotice& notice, TimePoint now);
    void hear(const CarrierNotice& notice, const Moment& now);
    // The directories of the PCI functions that have or had a device which would be missed.
    [[nodiscard]] std::set<std::string> functions() const;

    // On a worker, or before there are any.
    void catch_up();
    void begin_with(std::span<const Event> events, const Moment& now);

    // In a keeper, between servers: the encoded past, for the next keeper, whose settings may differ.
    [[nodiscard]] std::string_view saved_past() const;
    void inherit(std::string_view past, const Settings& settings);

    // On a worker. It throws if a line is refused.
    void accept(std::string_view lines);

    // For the store. Only the first server of a mount resumes, and it may find nothing to start from.
    using Change = std::function<std::vector<Event>(Past&)>;
    [[nodiscard]] bool has_resumed() const;
    void resume(const Change& restore, std::span<const Event> earlier_events);
    void change(const Change& change);
    // With a count of its changes.
    [[nodiscard]] std::pair<Past, std::uint64_t> past();
    // This never waits.
    void note_recording(const std::optional<std::string>& trouble);

    Journal journal;

private:
    struct Memory;

    bool take_notices();
    void save();

    std::mutex past_mutex_;
    std::optional<Past> past_;  // read from the memory when it is first needed
    std::uint64_t changes_ = 0;
    std::shared_ptr<Memory> memory_;
    mutable std::mutex mutex_;  // guards what follows
    std::vector<std::pair<DeviceNotice, TimePoint>> notices_;
    CarrierTimes carrier_times_;
    std::set<std::string> functions_;
    std::optional<std::string> recording_trouble_;
};

}  // namespace rdmafs
