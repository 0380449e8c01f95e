#include "netlink/census.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "netlink/error.hpp"
#include "netlink/id_gaps.hpp"
#include "netlink/summary.hpp"

// A dump resumes by position, so between two chunks it skips a row for each earlier row destroyed.
// Within a chunk the kernel walks by id and misses nothing. A chunk therefore settles every id from
// its first to its last, a query by id settles that id, and the table is whole when no id is left open.
namespace rdmafs::netlink {
namespace {

using Id = IdGaps::Id;

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t max_passes = 8;
constexpr int max_empty_chunks = 8;  // one or two are normal under memory pressure
constexpr std::uint64_t min_rows_to_walk = 2000;

struct Chunk {
    std::size_t bytes = 0;
    std::size_t rows = 0;
    Id first = 0;
    Id last = 0;
    bool begins_table = false;
};

bool is_management_qp(const Attributes& row) {
    const auto type = row.get<QpType>(Attr::res_type);
    return type == QpType::smi || type == QpType::gsi;
}

class Census {
public:
    Census(Session& session, const TableKind& kind, const TableScope& scope,
           const Session::ReplyHandler& keep)
        : session_(session), kind_(kind), scope_(scope), keep_(keep), ports_(scope.ports) {
        std::erase(ports_, PortNumber{0});  // a switch's port cannot be named in a query by id
    }

    void take() {
        std::vector<Id> earlier;
        for (std::size_t pass = 0; pass < max_passes; ++pass) {
            // Another chunk size moves the boundaries, so that this pass covers the last one's gaps.
            dump(kind_.unbounded_rows ? full_chunk : full_chunk - 3 * kibibyte * pass);
            if (gaps_.size() <= dump_cost(kept_) * (pass + 1)) {
                ask_about_gaps();
            }
            // If every row of the pass before is still there, that pass skipped nothing.
            if (gaps_.empty() || (kind_.unbounded_rows && pass > 0 && dumped_all_of(earlier))) {
                return;
            }
            earlier = std::move(dumped_);
        }
        throw Error(EAGAIN, "the table changes too fast to be read whole");
    }

    // Before object ids, dumps came in hash order, and only QPs had anything to tell them apart by.
    void take_without_ids() {
        constexpr int max_dumps = 4;
        std::set<Id> seen;
        std::vector<Id> earlier;
        for (int dumps = 0; dumps < max_dumps; ++dumps) {
            dumped_.clear();
            auto dump = session_.dump(dump_request());
            while (const auto payload = dump.next()) {
                read_chunk(*payload, [&](const Attributes& row) {
                    if (!row.has(kind_.id) || seen.insert(dumped_.emplace_back(id_of(row))).second) {
                        keep_(row);
                    }
                });
            }
            std::sort(dumped_.begin(), dumped_.end());
            if (seen.empty() || (dumps > 0 && dumped_all_of(earlier))) {
                return;
            }
            earlier = dumped_;
        }
    }

private:
    [[nodiscard]] Message request() const {
        Message message(kind_.command, scope_.device);
        if (kind_.statistics_of) {
            message.put(Attr::stat_res, std::uint32_t{raw(*kind_.statistics_of)});
        }
        return message;
    }

    [[nodiscard]] Message dump_request() const {
        Message message = request();
        if (scope_.filter_by_port) {
            message.put(Attr::port_index, scope_.ports.front());
        }
        if (kind_.command == Command::res_qp_get) {
            message.put(Attr::driver_details, Switch::on);  // or drivers' own QPs are left out
        }
        return message;
    }

    [[nodiscard]] Id id_of(const Attributes& row) const {
        const Id id = row.required<std::uint32_t>(kind_.id);
        if (kind_.id != Attr::res_lqpn) {
            return id;
        }
        constexpr unsigned port_shift = 24;
        const std::uint32_t port = row.get<std::uint32_t>(Attr::port_index).value_or(0);
        return management_qps_last_ && is_management_qp(row) ? id | (port << port_shift) : id;
    }

    // QP 0 and QP 1 exist on every port, so the kernel files them last, under the port's number. Before
    // Linux 5.11 it filed one port's under their own numbers, and so ahead of other QPs.
    void note_where_management_qps_are(Bytes first_chunk) {
        bool seen = false;
        Attributes(first_chunk).each(kind_.table, kind_.entry, [&](const Attributes& row) {
            seen |= is_management_qp(row);
            management_qps_last_ &= !seen || is_management_qp(row);
        });
    }

    [[nodiscard]] bool dumped_all_of(const std::vector<Id>& ids) const {
        return std::includes(dumped_.begin(), dumped_.end(), ids.begin(), ids.end());
    }

    // What a dump costs, in queries by id. It is quadratic: every chunk walks the table from its start.
    // The constants were measured on CM ids; see docs/performance.md.
    [[nodiscard]] std::uint64_t dump_cost(std::uint64_t rows) const {
        constexpr std::uint64_t rows_per_query = 7;
        constexpr std::uint64_t skips_per_query = 60;
        const std::uint64_t chunks = rows * largest_row_ / full_chunk;
        return Session::max_batch + rows / rows_per_query + chunks * rows / 2 / skips_per_query;
    }

    // Once as many rows are in hand as existed at the start, either all of those have been seen, or
    // one in hand is newer than all of them. Both ways, none lies beyond the highest id in hand.
    [[nodiscard]] bool reached_count(std::uint64_t also_known = 0) const {
        return count_at_start_ && kept_ + also_known >= *count_at_start_;
    }

    void keep(const Attributes& row, Id id) {
        keep_(row);
        ++kept_;
        highest_ = std::max(highest_, id);
    }

    void read_chunk(Bytes payload, const Session::ReplyHandler& visit) {
        ++empty_chunks_;
        Attributes(payload).each(kind_.table, kind_.entry, [&](const Attributes& row) {
            empty_chunks_ = 0;
            largest_row_ = std::max(largest_row_, row.size());
            visit(row);
        });
        if (empty_chunks_ >= max_empty_chunks) {
            throw Error(EMSGSIZE,
                        "one row is larger than a netlink message, so the kernel cannot get past it "
                        "(too many QPs on one counter or SRQ)");
        }
    }

    Chunk absorb(Bytes payload, bool begins_table) {
        if (begins_table && kind_.id == Attr::res_lqpn) {
            note_where_management_qps_are(payload);
        }
        Chunk chunk{.bytes = payload.size(), .begins_table = begins_table};
        read_chunk(payload, [&](const Attributes& row) {
            const Id id = id_of(row);
            if (chunk.rows++ == 0) {
                chunk.first = id;
            } else if (id <= chunk.last) {
                throw_malformed("rows are out of order");
            }
            chunk.last = id;
            if (kind_.unbounded_rows) {
                dumped_.insert(std::upper_bound(dumped_.begin(), dumped_.end(), id), id);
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

    void dump(std::size_t chunk_size) {
        if (!try_dump(chunk_size)) {
            count_at_start_ = value_of(query_summary(session_, scope_.device), kind_.counted_as);
            counted_ = true;
            try_dump(chunk_size);
        }
    }

    // Returns false, with nothing kept, if the table proves large enough to be worth counting first.
    bool try_dump(std::size_t chunk_size) {
        dumped_.clear();
        std::optional<Chunk> chunk;
        auto dump = session_.dump(dump_request(), chunk_size);
        while (const auto payload = dump.next()) {
            if (!counted_ && kept_ == 0 && !kind_.counted_as.empty() && payload->size() > chunk_size / 2) {
                return false;
            }
            chunk = absorb(*payload, !chunk);
            if (reached_count()) {
                gaps_.close(highest_ + 1, IdGaps::end);
            } else if (worth_walking_from(*chunk)) {
                walk(chunk->last + 1);
            }
            if (chunk->rows > 0 && gaps_.next(chunk->last) == IdGaps::end) {
                return true;
            }
        }
        settle_ending(chunk.value_or(Chunk{.begins_table = true}), chunk_size);
        return true;
    }

    [[nodiscard]] bool nearly_fills(std::size_t bytes, std::size_t capacity) const {
        return bytes <= capacity && bytes + kibibyte + 2 * largest_row_ > capacity;
    }

    // A dump also ends when the rows still to come were skipped. Only a last chunk with room to spare
    // has seen the end of the table. Under memory pressure a chunk may have held just one page, and
    // an unbounded row may need any room; such an ending is believed when it is seen again.
    void settle_ending(const Chunk& last, std::size_t chunk_size) {
        if (last.rows == 0) {
            gaps_.close(last.begins_table ? 0 : IdGaps::end, IdGaps::end);
            return;
        }
        const std::size_t one_page = std::min(static_cast<std::size_t>(getpagesize()), 8 * kibibyte);
        const bool doubtful = kind_.unbounded_rows || nearly_fills(last.bytes, one_page);
        if (doubtful ? ++doubtful_endings_ > 1 : !nearly_fills(last.bytes, chunk_size)) {
            gaps_.close(last.last + 1, IdGaps::end);
        }
    }

    // Where ids are dense, asking for each is linear, and holds the table's lock only for a moment.
    [[nodiscard]] bool worth_walking_from(const Chunk& chunk) const {
        if (!count_at_start_ || chunk.rows == 0 || chunk.last < walked_to_ ||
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
            out_of_reach += ask_about(next_batch(walked_to_));
            allowance = allowance + 2 * (kept_ - kept_before) - Session::max_batch;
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
        while (ids.size() < Session::max_batch && (from = gaps_.next(from)) < IdGaps::end) {
            ids.push_back(from++);
        }
        return ids;
    }

    // Returns how many of the ids are in use by objects that only a dump shows: those without a port,
    // and those too large for a reply. They stay open.
    std::uint64_t ask_about(std::vector<Id> ids) {
        if (!kind_.asked_by_port) {
            return ask_on_port(ids, std::nullopt).size();
        }
        for (std::size_t tried = 0; tried < ports_.size() && !ids.empty(); ++tried) {
            ids = ask_on_port(ids, ports_.front());
            if (!ids.empty()) {
                std::rotate(ports_.begin(), ports_.begin() + 1, ports_.end());
            }
        }
        return ports_.empty() ? 0 : ids.size();
    }

    // Returns the ids that are still open.
    std::vector<Id> ask_on_port(const std::vector<Id>& ids, std::optional<PortNumber> port) {
        std::vector<Message> requests;
        requests.reserve(ids.size());
        for (const Id id : ids) {
            requests.emplace_back(request())
                .put(Attr::port_index, port)
                .put(kind_.id, static_cast<std::uint32_t>(id));
        }
        const std::vector<int> codes =
            session_.ask_each(requests, [&](const Attributes& row) { keep(row, id_of(row)); });
        std::vector<Id> open;
        for (std::size_t i = 0; i < ids.size(); ++i) {
            const int code = codes[i];
            if (code == 0 || code == ENOENT || (code == EAGAIN && scope_.filter_by_port)) {
                continue;
            }
            if (code == EAGAIN || code == EMSGSIZE) {
                open.push_back(ids[i]);
            } else {
                throw Error::system(code, "asking for object " + std::to_string(ids[i]));
            }
        }
        if (open.empty() && ids.back() - ids.front() + 1 == ids.size()) {
            gaps_.close(ids.front(), ids.back() + 1);
            return open;
        }
        for (const Id id : ids) {
            if (!std::binary_search(open.begin(), open.end(), id)) {
                gaps_.close(id, id + 1);
            }
        }
        return open;
    }

    Session& session_;
    const TableKind& kind_;
    const TableScope& scope_;
    const Session::ReplyHandler& keep_;
    std::vector<PortNumber> ports_;  // the likeliest first

    IdGaps gaps_;
    std::vector<Id> dumped_;  // in this pass, sorted; kept only where it is used
    std::optional<std::uint64_t> count_at_start_;
    bool counted_ = false;
    bool management_qps_last_ = true;
    std::uint64_t kept_ = 0;
    Id highest_ = 0;
    Id walked_to_ = 0;
    std::size_t largest_row_ = 0;
    int empty_chunks_ = 0;
    int doubtful_endings_ = 0;
};

}  // namespace

void take_census(Session& session, const TableKind& kind, const TableScope& scope,
                 const Session::ReplyHandler& keep) {
    Census census(session, kind, scope, keep);
    if (scope.object_ids) {
        census.take();
    } else {
        census.take_without_ids();
    }
}

}  // namespace rdmafs::netlink
