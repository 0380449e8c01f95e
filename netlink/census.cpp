#include "netlink/census.hpp"

#include <algorithm>
#include <set>

#include "netlink/devices.hpp"
#include "netlink/pace.hpp"
#include "netlink/posix/error.hpp"

// A dump resumes by position, so between two chunks it skips a row for each earlier row destroyed.
// Within a chunk the kernel walks by id and misses nothing. A chunk therefore settles every id from
// its first to its last, a query by id settles that id, and the table is whole when no id is left open.
namespace rdmafs::netlink {
namespace {

using Id = IdGaps::Id;

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t max_passes = 8;
constexpr std::uint64_t min_rows_to_walk = 2000;
// Enough for the gaps of QP numbers that are spread over all their 24 bits.
constexpr std::uint64_t max_misses_to_spare_firmware = std::uint64_t{1} << 20U;

struct Chunk {
    std::size_t bytes = 0;
    std::size_t capacity = 0;
    std::size_t rows = 0;
    Id first = 0;
    Id last = 0;
    bool begins_table = false;
};

class Census {
public:
    Census(Session& session, const ObjectKind& kind, const ObjectScope& scope,
           const Session::ReplyHandler& keep)
        : session_(session),
          kind_(kind),
          device_(scope.device),
          keep_(keep),
          reader_(session, kind, scope),
          pace_(kind) {}

    void take() {
        if (kind_.in_firmware) {
            count();
        }
        std::vector<Id> earlier;
        for (std::size_t pass = 0; pass < max_passes; ++pass) {
            if (!try_dump(pass)) {
                count();
                try_dump(pass);
            }
            if (worth_asking_about_gaps(pass)) {
                ask_about_gaps();
            }
            // If every row of the pass before is still there, that pass skipped nothing.
            if (gaps_.empty() ||
                (kind_.unbounded_rows && pass > 0 && std::ranges::includes(dumped_, earlier))) {
                return;
            }
            earlier = std::move(dumped_);
        }
        throw Error(EAGAIN, "the table changes too fast to be read whole");
    }

private:
    // What a dump costs, in queries by id. It is quadratic: every chunk walks the table from its start.
    // The constants were measured on CM ids; see docs/performance.md.
    [[nodiscard]] std::uint64_t dump_cost(std::uint64_t rows) const {
        constexpr std::uint64_t rows_per_query = 7;
        constexpr std::uint64_t skips_per_query = 60;
        const std::uint64_t chunks = rows * reader_.largest_row() / full_chunk;
        return Session::max_batch + rows / rows_per_query + chunks * rows / 2 / skips_per_query;
    }

    // A miss by id never reaches the driver, whereas another dump repeats every row's command.
    [[nodiscard]] bool worth_asking_about_gaps(std::size_t pass) const {
        return gaps_.size() <= dump_cost(kept_) * (pass + 1) ||
               (kind_.in_firmware && gaps_.size() <= max_misses_to_spare_firmware);
    }

    void count() {
        count_at_start_ = value_of(query_summary(session_, device_), kind_.counted_as);
        counted_ = true;
    }

    // Once as many rows are in hand as existed at the start, either all of those have been seen, or
    // one in hand is newer than all of them. Where ids only grow, none then lies beyond the highest in hand.
    [[nodiscard]] bool reached_count(std::uint64_t also_known = 0) const {
        return count_at_start_ && kept_ + also_known >= *count_at_start_;
    }

    void keep(const Attributes& row, Id id) {
        keep_(row);
        ++kept_;
        highest_ = std::max(highest_, id);
    }

    Chunk absorb(Bytes payload, std::size_t capacity, bool begins_table) {
        if (begins_table) {
            reader_.learn_filing_from(payload);
        }
        Chunk chunk{.bytes = payload.size(), .capacity = capacity, .begins_table = begins_table};
        reader_.read_chunk(payload, [&](const Attributes& row) {
            const Id id = reader_.id_of(row);
            if (chunk.rows++ == 0) {
                chunk.first = id;
            } else if (id <= chunk.last) {
                throw_malformed("rows are out of order");
            }
            chunk.last = id;
            if (kind_.unbounded_rows) {
                dumped_.insert(std::ranges::upper_bound(dumped_, id), id);
            }
            if (gaps_.contains(id)) {
                keep(row, id);
            }
        });
        if (chunk.rows > 0) {
            gaps_.close(begins_table ? 0 : chunk.first, chunk.last + 1);
        }
        return chunk;
    }

    // Returns false, with nothing kept, if the table proves large enough to be worth counting first.
    bool try_dump(std::size_t pass) {
        dumped_.clear();
        std::optional<Chunk> chunk;
        auto dump = reader_.dump(pace_.begin_pass(pass, count_at_start_));
        while (const auto payload = dump.next(pace_.chunk_after(dump.queued()))) {
            const std::size_t capacity = dump.received().capacity;
            if (!counted_ && kept_ == 0 && !kind_.counted_as.empty() && payload->size() > capacity / 2) {
                return false;
            }
            chunk = absorb(*payload, capacity, !chunk);
            pace_.learn(chunk->bytes, chunk->rows, dump.received().time);
            if (reached_count() && !kind_.in_firmware) {
                gaps_.close(highest_ + 1, IdGaps::end);
            } else if (worth_walking_from(*chunk)) {
                walk(chunk->last + 1);
            }
            if (chunk->rows > 0 && gaps_.next(chunk->last) == IdGaps::end) {
                return true;
            }
        }
        settle_ending(chunk.value_or(Chunk{.begins_table = true}));
        return true;
    }

    [[nodiscard]] bool nearly_fills(std::size_t bytes, std::size_t capacity) const {
        return bytes <= capacity && bytes + kibibyte + 2 * reader_.largest_row() > capacity;
    }

    // A dump also ends when the rows still to come were skipped. Only a last chunk with room to spare
    // has seen the end of the table. Under memory pressure a chunk may have held just one page, and
    // an unbounded row may need any room; such an ending is believed when it is seen again, or when
    // the count agrees with it.
    void settle_ending(const Chunk& last) {
        if (last.rows == 0) {
            gaps_.close(last.begins_table ? 0 : IdGaps::end, IdGaps::end);
            return;
        }
        if (!kind_.unbounded_rows && nearly_fills(last.bytes, last.capacity)) {
            return;
        }
        const bool doubtful = kind_.unbounded_rows || nearly_fills(last.bytes, smallest_chunk());
        if (!doubtful || reached_count() || ++doubtful_endings_ > 1) {
            gaps_.close(last.last + 1, IdGaps::end);
        }
    }

    // Where ids are dense, asking for each is linear, and holds the table's lock only for a moment.
    [[nodiscard]] bool worth_walking_from(const Chunk& chunk) const {
        if (kind_.in_firmware || !count_at_start_ || chunk.rows == 0 || chunk.last < walked_to_ ||
            !gaps_.contains(IdGaps::end - 1)) {
            return false;
        }
        const std::uint64_t rows_left = *count_at_start_ - kept_;
        const std::uint64_t ids_left = rows_left * (chunk.last - chunk.first + 1) / chunk.rows;
        return rows_left >= min_rows_to_walk &&
               ids_left <= std::max(dump_cost(*count_at_start_), rows_left * 5 / 4);
    }

    // Asks for each id from `from` upwards until the count is reached, or until the misses have cost a
    // fair share of the dump that must then go on.
    void walk(Id from) {
        std::uint64_t allowance = dump_cost(count_at_start_.value_or(0)) / 4;
        std::uint64_t out_of_reach = 0;
        for (walked_to_ = from; allowance >= Session::max_batch && walked_to_ < IdGaps::end;) {
            const std::uint64_t kept_before = kept_;
            const std::vector<Id> ids = next_batch(walked_to_);
            out_of_reach += ask_about(ids);
            allowance = allowance + 2 * (kept_ - kept_before) - ids.size();
            if (reached_count(out_of_reach)) {
                gaps_.close(std::max(walked_to_, highest_ + 1), IdGaps::end);
                return;
            }
        }
    }

    void ask_about_gaps() {
        for (Id from = 0; gaps_.next(from) < IdGaps::end;) {
            ask_about(next_batch(from));
        }
    }

    std::vector<Id> next_batch(Id& from) const {
        std::vector<Id> ids;
        while (ids.size() < pace_.batch() && (from = gaps_.next(from)) < IdGaps::end) {
            ids.push_back(from++);
        }
        return ids;
    }

    // Returns how many of the ids are in use by objects that only a dump shows. They stay open.
    std::uint64_t ask_about(const std::vector<Id>& ids) {
        if (ids.empty() || !reader_.can_ask_by_id()) {
            return 0;
        }
        const std::vector<Id> open =
            reader_.ask_by_id(ids, [&](const Attributes& row) { keep(row, reader_.id_of(row)); });
        if (open.empty() && ids.back() - ids.front() + 1 == ids.size()) {
            gaps_.close(ids.front(), ids.back() + 1);
            return 0;
        }
        for (const Id id : ids) {
            if (!std::ranges::binary_search(open, id)) {
                gaps_.close(id, id + 1);
            }
        }
        return open.size();
    }

    Session& session_;
    const ObjectKind& kind_;
    DeviceIndex device_;
    const Session::ReplyHandler& keep_;
    ObjectReader reader_;
    Pace pace_;

    IdGaps gaps_;
    std::vector<Id> dumped_;  // in this pass, sorted; only for unbounded rows
    std::optional<std::uint64_t> count_at_start_;
    bool counted_ = false;
    std::uint64_t kept_ = 0;
    Id highest_ = 0;
    Id walked_to_ = 0;
    int doubtful_endings_ = 0;
};

// Before object ids, dumps came in hash order, and only QPs had anything to tell them apart by.
void merge_dumps(ObjectReader reader, const ObjectKind& kind, const Session::ReplyHandler& keep) {
    constexpr int max_dumps = 4;
    std::set<Id> seen;
    std::set<Id> earlier;
    for (int dumps = 0; dumps < max_dumps; ++dumps) {
        std::set<Id> dumped;
        auto dump = reader.dump();
        while (const auto payload = dump.next()) {
            reader.read_chunk(*payload, [&](const Attributes& row) {
                if (!row.has(kind.id) || seen.insert(*dumped.insert(reader.id_of(row)).first).second) {
                    keep(row);
                }
            });
        }
        if (seen.empty() || (dumps > 0 && std::ranges::includes(dumped, earlier))) {
            return;
        }
        earlier = std::move(dumped);
    }
}

}  // namespace

void take_census(Session& session, const ObjectKind& kind, const ObjectScope& scope,
                 const Session::ReplyHandler& keep) {
    if (scope.object_ids) {
        Census(session, kind, scope, keep).take();
    } else {
        merge_dumps({session, kind, scope}, kind, keep);
    }
}

}  // namespace rdmafs::netlink
