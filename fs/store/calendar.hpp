#pragma once

#include "fs/store/contents.hpp"

namespace rdmafs::store {

// When a sample was taken.
struct Sampled {
    Tick tick;
    Duration interval{};
};

// Which ticks have samples, and what time of day they were. It refers to the records.
class Calendar {
public:
    explicit Calendar(const Records& records);

    // Where the clock gave two boots the same time, it is the later one's.
    [[nodiscard]] Tick tick_of(WallTime time) const;
    [[nodiscard]] WallTime time_of(Tick tick) const;
    [[nodiscard]] bool are_of_one_boot(Tick one, Tick other) const {
        return boot_of(one).boot.id == boot_of(other).boot.id;
    }
    // Whether no time is missing between them.
    [[nodiscard]] bool are_neighbours(const Sampled& before, const Sampled& after) const {
        return after.tick - before.tick <= reach_of(before.interval) &&
               are_of_one_boot(before.tick, after.tick);
    }
    [[nodiscard]] Tick end() const { return end_; }

    [[nodiscard]] std::optional<Sampled> at_or_before(Tick tick) const;
    [[nodiscard]] std::optional<Sampled> at_or_after(Tick tick) const;
    [[nodiscard]] std::vector<Sampled> between(Tick from, Tick to) const;

    [[nodiscard]] std::vector<BootRun> boots() const;

private:
    struct Known {
        Tick first;
        Tick last;
        Boot boot;
    };

    [[nodiscard]] const Known& boot_of(Tick tick) const;

    const Records& records_;
    std::vector<Known> boots_;
    Tick end_;
};

// The samples of a `times` record.
std::vector<Sampled> samples_in(const Record& times);

}  // namespace rdmafs::store
