#pragma once

#include <string_view>
#include <vector>

#include "netlink/features.hpp"
#include "netlink/id_gaps.hpp"
#include "netlink/session.hpp"

namespace rdmafs::netlink {

// How the kernel serves one kind of object.
struct ObjectKind {
    std::string_view name;
    bool Features::*served_if;
    Command command;
    Attr table;
    Attr entry;
    Attr id;
    std::optional<Attr> statistics_of;   // for the tables behind Command::stat_get
    std::string_view counted_as = name;  // in the summary, if that counts these objects
    bool asked_by_port = false;          // a query by id must name the object's port
    bool unbounded_rows = false;         // a row lists other objects, so it can have any size
    bool in_firmware = false;            // a row may cost a command, and ids are not handed out in order
};

struct ObjectScope {
    DeviceIndex device{};
    std::vector<PortNumber> ports;
    bool filter_by_port = false;  // only the objects on ports.front()
    bool object_ids = true;       // see Features
};

// One device's table of one kind, read in the two ways that the kernel offers: by dump and by id.
class ObjectReader {
public:
    using Id = IdGaps::Id;

    ObjectReader(Session& session, const ObjectKind& kind, const ObjectScope& scope);

    Session::Dump dump(std::size_t chunk_size = full_chunk);
    // Throws EMSGSIZE when the chunks have stopped having rows.
    void read_chunk(Bytes chunk, const Session::ReplyHandler& visit);

    // The id under which the kernel files a row. For QPs that depends on the kernel, and shows in the
    // first chunk of a dump.
    [[nodiscard]] Id id_of(const Attributes& row) const;
    void learn_filing_from(Bytes first_chunk);

    [[nodiscard]] bool can_ask_by_id() const { return !kind_.asked_by_port || !ports_.empty(); }
    // Takes up to Session::max_batch ids, in order. Returns those in use by objects that only a dump
    // shows: the ones without a port, and the ones too large for a reply.
    std::vector<Id> ask_by_id(std::vector<Id> ids, const Session::ReplyHandler& visit);

    [[nodiscard]] std::size_t largest_row() const { return largest_row_; }

private:
    [[nodiscard]] Message request() const;
    std::vector<Id> ask_on_port(const std::vector<Id>& ids, std::optional<PortNumber> port,
                                const Session::ReplyHandler& visit);

    Session& session_;
    const ObjectKind& kind_;
    const ObjectScope& scope_;
    std::vector<PortNumber> ports_;  // the likeliest first
    bool management_qps_last_ = true;
    std::size_t largest_row_ = 0;
    int empty_chunks_ = 0;
};

}  // namespace rdmafs::netlink
