#include "fs/fuse/left_open.hpp"

#include "fs/fuse/filesystem.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::fuse {
namespace {

LeftOpen::Contents contents_of(const Snapshot& snapshot) {
    return snapshot.text ? LeftOpen::Contents{*snapshot.text}
                         : LeftOpen::Contents{.names = list_of(*snapshot.children, &tree::Node::name)};
}

// The children have only their names, so the kernel looks each one up when it is used.
Snapshot snapshot_of(const LeftOpen::Contents& contents) {
    if (contents.text) {
        return {shared(*contents.text)};
    }
    auto children = list_of(contents.names, [](const std::string& name) { return tree::Node{name}; });
    return {.children = std::make_shared<const std::vector<tree::Node>>(std::move(children))};
}

}  // namespace

LeftOpen Filesystem::left_open() const {
    LeftOpen left;
    std::map<const void*, std::uint64_t> indexes;
    for (const auto& [handle, file] : files_.all()) {
        left.files.push_back({.handle = raw(handle),
                              .node = raw(file.node),
                              .opener = file.opener.thread,
                              .payer = file.payer.value_or(Tenant{file.opener.user}),
                              .told_size = nodes_.told_size(file.node),
                              .unread = file.unread,
                              .paged = file.paged,
                              .is_reservation = detours_.is_reservation(file)});
        if (const Snapshot& snapshot = file.snapshot) {
            const auto [entry, is_new] = indexes.try_emplace(snapshot.identity(), left.contents.size());
            if (is_new) {
                left.contents.push_back(contents_of(snapshot));
            }
            left.files.back().contents = entry->second;
        }
    }
    sort_by(left.files, &LeftOpen::File::handle);
    return left;
}

void Filesystem::inherit(const LeftOpen& left) {
    const std::vector<Snapshot> snapshots = list_of(left.contents, snapshot_of);
    for (const LeftOpen::File& old : left.files) {
        const NodeId node{old.node};
        // A file that no longer fits its tenant's share is lost, as in a crash, and the refusal is logged.
        failure_of([&] {
            OpenFile& file = files_.open(
                node, {old.payer.user.value_or(0), old.opener},
                old.contents ? snapshots.at(*old.contents) : Snapshot{}, [&] { return old.payer; },
                Handle{old.handle});
            file.unread = old.unread;
            file.paged = old.paged;
            file.taken = {};  // a value that is still unread is asked for again
            nodes_.inherit_told_size(node, old.told_size);
            if (old.is_reservation) {
                detours_.inherit(file, engine_.environment.now());
            }
        });
    }
}

}  // namespace rdmafs::fuse
