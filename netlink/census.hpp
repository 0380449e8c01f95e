#pragma once

#include <string_view>
#include <vector>

#include "netlink/session.hpp"

namespace rdmafs::netlink {

// How the kernel serves one kind of object.
struct TableKind {
    std::string_view name;
    Command command;
    Attr table;
    Attr entry;
    Attr id;
    std::optional<Attr> statistics_of;  // for the tables behind Command::stat_get
    // Set where ids only grow: the name under which the summary counts these objects.
    std::string_view counted_as;
    bool asked_by_port = false;   // a query by id must name the object's port
    bool unbounded_rows = false;  // a row lists other objects, so it can have any size
};

struct TableScope {
    DeviceIndex device{};
    std::vector<PortNumber> ports;
    bool filter_by_port = false;  // only the objects on ports.front()
    bool object_ids = true;       // see Features
};

// Hands `keep` each object that exists for the whole call exactly once, in no particular order.
// docs/architecture.md explains how; rdmafs(5) lists the exceptions.
void take_census(Session& session, const TableKind& kind, const TableScope& scope,
                 const Session::ReplyHandler& keep);

}  // namespace rdmafs::netlink
