#pragma once

#include "fs/cache/workers.hpp"
#include "fs/history/history.hpp"
#include "fs/store/database.hpp"
#include "fs/store/writer.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs::store {

// Keeps a host's history on disk, and gives a new mount what the last one knew. Any thread may call.
//
// Only its own threads touch the disk. They have their own table of descriptors, so a worker that is stuck in
// a driver, and outlives this process, holds none of the store's locks.
class Recorder {
public:
    static constexpr Duration longest_wait_for_past = std::chrono::seconds(2);

    // See Workers for `withheld`.
    Recorder(const Settings& settings, History& history, std::function<Machine()> machine,
             const std::vector<int>& withheld);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    // These never wait. See Framer.
    void record(const Sample& sample, const Sample& running, const Past& past);
    void take_cables(const Sample& sample);

    // These wait for a moment at most: until the past is back, and until all is on disk.
    void await_past();
    void finish();

    // This waits for as long as the disk takes.
    void read(const std::function<void(const Records&)>& reader);

private:
    void wake();
    void drain();
    void write(const std::deque<Shot>& shots, bool is_last);
    void resume();
    void take_lock();
    bool begin_writing();
    void adopt_acceptances(const std::vector<Acceptance>& at_first);
    void make_room();
    void recover_from(const Error& error);
    void report(const std::optional<std::string>& trouble, const std::string& cause);
    const std::string& path();
    void await(std::unique_lock<std::mutex>& lock, Duration patience, const std::function<bool()>& has_come);

    const Settings& settings_;
    History& history_;
    std::function<Machine()> find_machine_;
    std::once_flag has_machine_;
    Machine machine_;
    std::string path_;
    std::atomic<TimePoint> shows_damage_until_;
    std::atomic<bool> awaits_past_ = true;  // until the mount goes on, with or without it

    std::mutex mutex_;  // guards this group
    std::condition_variable drained_;
    Framer framer_;
    TimePoint last_began_;
    std::deque<Shot> shots_;
    std::optional<std::string> trouble_;
    Due draining_since_;
    std::uint64_t wakes_ = 0;
    std::uint64_t wakes_served_ = 0;
    bool is_finishing_ = false;

    // Only drain() touches these, and there is one of that at a time.
    UniqueFd lock_;
    std::optional<Database> database_;
    std::optional<Writer> writer_;
    std::vector<Event> events_;
    std::uint64_t past_kept_ = 0;
    std::optional<std::vector<Acceptance>> accepted_at_standby_;  // while another mount writes
    TimePoint started_ = std::chrono::steady_clock::now();
    TimePoint next_keeping_;
    TimePoint next_sync_;
    TimePoint next_attempt_;

    cache::Workers workers_;
};

}  // namespace rdmafs::store
