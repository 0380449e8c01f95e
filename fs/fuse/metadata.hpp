#pragma once

#include "fs/fuse/libfuse.hpp"
#include "fs/fuse/open_files.hpp"

namespace rdmafs::fuse {

// What stat says, and how long the kernel may remember it.
//
// tar, rsync and tail trust the size, so an inode that is open has the size of its reader's snapshot.
// Nobody else's stat renders anything: a closed value has sysfs's 4096, and a closed table the size that
// it last had. Below, `file` is the inode's newest opening, if it has one.
class Metadata {
public:
    Metadata(const Settings& settings, const EventLog& log);

    // For a reply to a lookup or a stat. The time is the present, or rsync would skip what has changed.
    [[nodiscard]] fuse_entry_param of_named(KnownNode& known, const OpenFile* file) const;

    // For a listing, which also gives a value the size that it last had. If that is still right when
    // it is opened, the opener's fstat needs no request.
    [[nodiscard]] fuse_entry_param of_listed(KnownNode& known, const OpenFile* file) const;

    // The time stays as last told, or tar would complain that the file changed as it was read.
    [[nodiscard]] fuse_entry_param of_open(KnownNode& known, std::uint64_t size) const;

private:
    [[nodiscard]] fuse_entry_param of_present(KnownNode& known, const OpenFile* file,
                                              std::uint64_t closed_size) const;
    [[nodiscard]] double seconds_valid(tree::Lifetime lifetime) const;

    const Settings& settings_;
    const EventLog& log_;
    uid_t owner_;
    gid_t group_;
    std::timespec started_{};
};

}  // namespace rdmafs::fuse
