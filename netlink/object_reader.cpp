#include "netlink/object_reader.hpp"

#include <algorithm>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

constexpr int max_empty_chunks = 8;  // one or two are normal under memory pressure

bool is_management_qp(const Attributes& row) {
    const auto type = row.get<QpType>(Attr::res_type);
    return type == QpType::smi || type == QpType::gsi;
}

}  // namespace

ObjectReader::ObjectReader(Session& session, const ObjectKind& kind, const ObjectScope& scope)
    : session_(session), kind_(kind), scope_(scope), ports_(scope.ports) {
    std::erase(ports_, PortNumber{0});  // a switch's port cannot be named in a query by id
}

Message ObjectReader::request() const {
    Message message(kind_.command, scope_.device);
    if (kind_.statistics_of) {
        message.put(Attr::stat_res, std::uint32_t{raw(*kind_.statistics_of)});
    }
    return message;
}

Session::Dump ObjectReader::dump(std::size_t chunk_size) {
    Message message = request();
    if (scope_.filter_by_port) {
        message.put(Attr::port_index, scope_.ports.front());
    }
    if (kind_.command == Command::res_qp_get) {
        message.put(Attr::driver_details, Switch::on);  // or drivers' own QPs are left out
    }
    return session_.dump(std::move(message), chunk_size);
}

void ObjectReader::read_chunk(Bytes chunk, const Session::ReplyHandler& visit) {
    ++empty_chunks_;
    Attributes(chunk).each(kind_.table, kind_.entry, [&](const Attributes& row) {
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

ObjectReader::Id ObjectReader::id_of(const Attributes& row) const {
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
void ObjectReader::learn_filing_from(Bytes first_chunk) {
    if (kind_.id != Attr::res_lqpn) {
        return;
    }
    bool seen = false;
    Attributes(first_chunk).each(kind_.table, kind_.entry, [&](const Attributes& row) {
        seen |= is_management_qp(row);
        management_qps_last_ &= !seen || is_management_qp(row);
    });
}

std::vector<ObjectReader::Id> ObjectReader::ask_by_id(std::vector<Id> ids,
                                                      const Session::ReplyHandler& visit) {
    if (!kind_.asked_by_port) {
        return ask_on_port(ids, std::nullopt, visit);
    }
    for (std::size_t tried = 0; tried < ports_.size() && !ids.empty(); ++tried) {
        ids = ask_on_port(ids, ports_.front(), visit);
        if (!ids.empty()) {
            std::rotate(ports_.begin(), ports_.begin() + 1, ports_.end());
        }
    }
    return ids;
}

std::vector<ObjectReader::Id> ObjectReader::ask_on_port(const std::vector<Id>& ids,
                                                        std::optional<PortNumber> port,
                                                        const Session::ReplyHandler& visit) {
    std::vector<Message> requests = list_of(ids, [&](Id id) -> Message {
        return std::move(request().put(Attr::port_index, port).put(kind_.id, static_cast<std::uint32_t>(id)));
    });
    const std::vector<int> codes = session_.ask_each(requests, visit);
    std::vector<Id> unseen;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const bool on_another_port = codes[i] == EAGAIN;
        if (codes[i] == EMSGSIZE || (on_another_port && !scope_.filter_by_port)) {
            unseen.push_back(ids[i]);
        } else if (codes[i] != 0 && codes[i] != ENOENT && !on_another_port) {
            throw Error::system(codes[i], "asking for object " + std::to_string(ids[i]));
        }
    }
    return unseen;
}

}  // namespace rdmafs::netlink
