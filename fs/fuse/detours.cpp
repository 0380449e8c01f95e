#include "fs/fuse/detours.hpp"

#include <chrono>

namespace rdmafs::fuse {
namespace {

constexpr std::chrono::minutes longest_detour{1};

// A value's text is seldom known when it is opened, so its readers share until one uses the page cache.
bool can_share(const OpenFile* other, tree::Kind kind, const Snapshot& snapshot) {
    return other == nullptr ||
           (kind == tree::Kind::table ? other->snapshot.has_text_of(snapshot) : !other->paged);
}

}  // namespace

bool Detours::begin(const KnownNode& known, const Caller& opener, const Snapshot& snapshot,
                    const OpenFiles::Identify& identify, TimePoint now) {
    const tree::Kind kind = known.node.declaration->kind;
    // Threads outside our PID namespace all have the id 0, so their return could not be recognised.
    if (can_share(files_.newest_on(known.id), kind, snapshot) || opener.thread == ThreadId{}) {
        return false;
    }
    // Readers of one snapshot try the same aliases in the same order, and so meet on one.
    const std::uint64_t first = snapshot ? snapshot.size() : 0;
    for (std::uint64_t number = first; number < first + KnownNodes::aliases; ++number) {
        const NodeId alias = KnownNodes::alias_of(known.id, number);
        if (can_share(files_.newest_on(alias), kind, snapshot)) {
            OpenFile& reservation = files_.open(alias, opener, snapshot, identify);  // it may be refused
            detours_[opener.thread] = {&reservation, now};
            return true;
        }
    }
    return false;
}

NodeId Detours::destination(ThreadId thread, NodeId id) const {
    const auto detour = detours_.find(thread);
    const NodeId alias = detour == detours_.end() ? id : detour->second.reservation->node;
    return KnownNodes::original_of(alias) == id ? alias : id;
}

std::optional<Snapshot> Detours::end(NodeId id, const Caller& opener, TimePoint now) {
    const auto detour = detours_.extract(opener.thread);
    if (!detour) {
        return std::nullopt;
    }
    const auto [reservation, begun] = detour.mapped();
    std::optional<Snapshot> kept;
    if (KnownNodes::original_of(reservation->node) == KnownNodes::original_of(id)) {
        kept = now - begun < longest_detour ? reservation->snapshot : Snapshot{};
    }
    files_.close(reservation->handle);
    return kept;
}

void Detours::expire(TimePoint now) {
    std::erase_if(detours_, [&](const auto& entry) {
        const bool has_expired = now - entry.second.begun >= longest_detour;
        if (has_expired) {
            files_.close(entry.second.reservation->handle);
        }
        return has_expired;
    });
}

}  // namespace rdmafs::fuse
