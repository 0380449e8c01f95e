#pragma once

#include "fs/fuse/libfuse.hpp"
#include "fs/fuse/node_table.hpp"

namespace rdmafs::fuse {

// What stat says, and how long the kernel may remember it.
//
// tar and rsync trust the size, so whoever has a file open is told the size of their own snapshot.
// Nobody else's stat renders anything: a value has sysfs's 4096, and a table the size that it last had.
class Metadata {
public:
    explicit Metadata(const Settings& settings);

    // For a reply to a lookup or a stat. The time is the present, or rsync would skip what has changed.
    [[nodiscard]] fuse_entry_param of_closed(KnownNode& known) const;

    // For a listing, which also gives a value the size that it last had. If that is still right when
    // it is opened, the opener's fstat needs no request.
    [[nodiscard]] fuse_entry_param of_listed(KnownNode& known) const;

    // The time stays as last told, or tar would complain that the file changed as it was read.
    [[nodiscard]] fuse_entry_param of_open(KnownNode& known, std::uint64_t size) const;

private:
    [[nodiscard]] double seconds_valid(tree::Lifetime lifetime) const;

    const Settings& settings_;
    uid_t owner_;
    gid_t group_;
    std::timespec started_{};
};

}  // namespace rdmafs::fuse
