#pragma once

#include "netlink/object_reader.hpp"

namespace rdmafs::netlink {

// Hands `keep` each object that exists for the whole call exactly once, in no particular order.
// docs/architecture.md explains how; rdmafs(5) lists the exceptions.
void take_census(Session& session, const ObjectKind& kind, const ObjectScope& scope,
                 const Session::ReplyHandler& keep);

}  // namespace rdmafs::netlink
