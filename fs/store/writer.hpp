#pragma once

#include "fs/history/resume.hpp"
#include "fs/store/deltas.hpp"
#include "fs/store/framing.hpp"

namespace rdmafs::store {

// Adds one mount's samples and events to the records. Its caller makes the transactions, and after a failed
// one starts with a new Writer.
class Writer {
public:
    // A block ends when it has this many bytes, or is this long.
    struct BlockLimits {
        std::size_t bytes = std::size_t{256} << 10U;
        Duration length = std::chrono::days(1);
    };

    // It tidies up after the last one.
    Writer(Records& records, const Machine& machine, const Moment& now, BlockLimits limits);

    void add(const Shot& shot);
    void add(const Event& event, const Moment& now);
    void keep(const Past& past, const Moment& now);
    // Brings the records of the running jobs up to date.
    void save_jobs();
    void finish();

    void forget_older_than(Duration age);
    // False if nothing is left that could go.
    bool forget_oldest();

private:
    void follow_step(const Moment& now);
    Tick tick_of(const Moment& now);
    void save_boot();
    void fold();
    void note_verdict(const Verdict& verdict, Tick tick, bool begins_block);
    void note_jobs(const Shot& shot, Tick tick, bool follows);
    void save(RecordedJob& job);
    void forget_up_to(Tick tick);

    Records& records_;
    BlockLimits limits_;
    Record boot_record_{Kind::boot};
    Boot boot_;
    Tick newest_;                      // of anything
    std::optional<Tick> last_sample_;  // also of an earlier mount
    std::optional<Shot> last_shot_;    // without its frame
    std::unique_ptr<const std::string> last_bytes_;
    std::unique_ptr<Unpacked> last_value_;  // absent where a block begins
    Tick last_with_all_errors_ = first_tick;
    Tick block_began_;
    std::size_t block_bytes_ = 0;
    std::size_t block_samples_ = 0;
    Verdict verdict_;
    Tick verdict_tick_;
    std::vector<RecordedJob> jobs_;  // that are running
};

}  // namespace rdmafs::store
