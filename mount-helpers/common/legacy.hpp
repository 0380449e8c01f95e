#pragma once

#include <map>
#include <string>

#include "fs/fuse/left_open.hpp"
#include "fs/history/journal.hpp"
#include "fs/sample/codec.hpp"

// What one keeper tells the next at a reload. The next may be of a later release, so all of it is encoded by
// name, as samples are, and a name never changes its meaning.
namespace rdmafs {

// What cannot change without a new mount, by the name under which the user knows it.
using Terms = std::map<std::string, std::string>;

struct Legacy {
    std::string refusal;  // if there is one, there is nothing else
    std::string init_request;
    std::uint64_t handles_issued = 0;
    std::string left_open;  // encoded
    std::string past;       // encoded
    Journal::Contents journal;
};

RDMAFS_FIELDS(Event, time, device, port, kind, detail);
RDMAFS_FIELDS(Tenant, user, cgroup, is_administrator);
RDMAFS_FIELDS(fuse::LeftOpen::Contents, text, names);
RDMAFS_FIELDS(fuse::LeftOpen::File, handle, node, opener, payer, contents, told_size, unread, paged,
              is_reservation);
RDMAFS_FIELDS(fuse::LeftOpen, contents, files);
RDMAFS_FIELDS(Journal::Contents::Line, time, times, message);
RDMAFS_FIELDS(Journal::Contents, restarts, log, events, generation, event_log, rotated_event_log);
RDMAFS_FIELDS(Legacy, refusal, init_request, handles_issued, left_open, past, journal);

}  // namespace rdmafs
