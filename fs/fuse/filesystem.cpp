#include "fs/fuse/filesystem.hpp"

#include <fcntl.h>

#include <algorithm>

#include "fs/tree/writing.hpp"

namespace rdmafs::fuse {
namespace {

using tree::Kind;

// A value that was rendered for open() or fstat() serves the first read only if that follows at once.
constexpr std::chrono::milliseconds unread_value_life{50};

Filesystem& owner_of(fuse_req_t call) {
    return *static_cast<Filesystem*>(fuse_req_userdata(call));
}

template <int Code, class... Arguments>
void refuse(fuse_req_t call, Arguments... /*arguments*/) {
    reply_error(call, Code);
}

void negotiate(void* /*filesystem*/, fuse_conn_info* connection) {
    // A listing always carries attributes, which saves a request for each file that is then read.
    // Without asynchronous I/O, a writer sleeps in its request; see tree::write().
    connection->want &= ~static_cast<unsigned>(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_ASYNC_DIO |
                                               FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
}

void reply_with_text(fuse_req_t call, std::string_view text, std::size_t size, std::uint64_t offset) {
    const std::string_view slice = text.substr(std::min<std::uint64_t>(offset, text.size()), size);
    fuse_reply_buf(call, slice.data(), slice.size());
}

}  // namespace

Filesystem::Filesystem(Engine& engine, SessionMemory& memory, UniqueFd connection)
    : engine_(engine),
      metadata_(engine.settings, engine.journal.event_log),
      nodes_(engine.session),
      files_(engine, memory, {}),
      session_(adopt_connection(std::move(connection), operations(), this)),
      calls_(engine) {}

void Filesystem::shrink() {
    nodes_.shrink();
    detours_.expire(engine_.environment.now());
}

fuse_lowlevel_ops Filesystem::operations() {
    fuse_lowlevel_ops table{};
    table.init = negotiate;
    table.lookup = [](fuse_req_t call, fuse_ino_t parent, const char* name) {
        owner_of(call).lookup(call, NodeId{parent}, name);
    };
    table.forget = [](fuse_req_t call, fuse_ino_t id, std::uint64_t lookups) {
        owner_of(call).nodes_.forget(NodeId{id}, lookups);
        fuse_reply_none(call);
    };
    table.getattr = [](fuse_req_t call, fuse_ino_t id, fuse_file_info* info) {
        owner_of(call).get_attributes(call, NodeId{id},
                                      info != nullptr ? std::optional(Handle{info->fh}) : std::nullopt);
    };
    table.setattr = [](fuse_req_t call, fuse_ino_t id, struct stat*, int changes, fuse_file_info*) {
        owner_of(call).set_attributes(call, NodeId{id}, changes);
    };
    table.readlink = [](fuse_req_t call, fuse_ino_t id) { owner_of(call).read_link(call, NodeId{id}); };
    table.open = table.opendir = [](fuse_req_t call, fuse_ino_t id, fuse_file_info* info) {
        owner_of(call).open(call, NodeId{id}, *info);
    };
    table.readdirplus = [](fuse_req_t call, fuse_ino_t id, std::size_t size, off_t offset,
                           fuse_file_info* info) {
        owner_of(call).read(call, NodeId{id}, size, static_cast<std::uint64_t>(offset), Handle{info->fh});
    };
    table.read = [](fuse_req_t call, fuse_ino_t id, std::size_t size, off_t offset, fuse_file_info* info) {
        // Only a read that fills the page cache has no owner.
        if (info->lock_owner == 0) {
            owner_of(call).read_pages(call, NodeId{id}, size, static_cast<std::uint64_t>(offset),
                                      Handle{info->fh});
        } else {
            owner_of(call).read(call, NodeId{id}, size, static_cast<std::uint64_t>(offset), Handle{info->fh});
        }
    };
    table.write = [](fuse_req_t call, fuse_ino_t id, const char* bytes, std::size_t size, off_t,
                     fuse_file_info* info) {
        owner_of(call).write(call, NodeId{id}, {bytes, size}, Handle{info->fh});
    };
    table.release = table.releasedir = [](fuse_req_t call, fuse_ino_t, fuse_file_info* info) {
        owner_of(call).files_.close(Handle{info->fh});
        owner_of(call).calls_.slices.end_turn(Handle{info->fh});
        fuse_reply_err(call, 0);
    };
    // As sysfs refuses them. Left out, they would give ENOSYS.
    table.create = refuse<EACCES>;
    table.mknod = refuse<EPERM>;
    table.mkdir = refuse<EPERM>;
    table.unlink = table.rmdir = refuse<EPERM>;
    table.symlink = refuse<EPERM>;
    table.rename = refuse<EPERM>;
    table.link = refuse<EPERM>;
    table.ioctl = refuse<ENOTTY>;
    return table;
}

void Filesystem::lookup(fuse_req_t call, NodeId parent, std::string name) {
    calls_.serve(call, [this, call, parent, name = std::move(name)](Request& request) {
        std::optional<tree::Node> node;
        // A device that has gone has no files.
        if (const auto failure =
                failure_of([&] { node = tree::child(request, nodes_.find(request, parent).node, name); })) {
            throw Error(*failure);
        }
        if (!node) {
            reply_error(call, ENOENT);
            return;
        }
        const NodeId id = detours_.destination(request.caller.thread, KnownNodes::id_of(parent, *node));
        const fuse_entry_param entry =
            metadata_.of_named(nodes_.count_lookup(id, *node), files_.newest_on(id));
        fuse_reply_entry(call, &entry);
    });
}

// The request of lseek() names the open file. That of fstat() does not, so the thread must tell.
void Filesystem::get_attributes(fuse_req_t call, NodeId id, std::optional<Handle> handle) {
    calls_.serve(call, [this, call, id, handle](Request& request) {
        KnownNode& known = nodes_.find(request, id);
        const Kind kind = known.node.declaration->kind;
        OpenFile* file = handle ? files_.find(*handle) : files_.opened_by(request.caller.thread, id);
        if (file != nullptr && kind == Kind::value && file->unread && !file->snapshot) {
            // read() will tell the error.
            failure_of(
                [&] { files_.hold(*file, take_snapshot(request, known), tenants_.of_caller(request)); });
        }
        if (file != nullptr) {
            ++file->tellings;
        }
        const fuse_entry_param entry = file != nullptr && file->snapshot.text
                                           ? metadata_.of_open(known, file->snapshot.size())
                                           : metadata_.of_named(known, files_.newest_on(id));
        fuse_reply_attr(call, &entry.attr, entry.attr_timeout);
    });
}

// `echo >` truncates first, and that is accepted as doing nothing.
void Filesystem::set_attributes(fuse_req_t call, NodeId id, int changes) {
    calls_.serve(call, [this, call, id, changes](Request& request) {
        KnownNode& known = nodes_.find(request, id);
        if ((changes & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID)) != 0 ||
            !known.node.declaration->store) {
            throw Error(EPERM, "attributes cannot be changed");
        }
        const fuse_entry_param entry = metadata_.of_named(known, files_.newest_on(id));
        fuse_reply_attr(call, &entry.attr, entry.attr_timeout);
    });
}

void Filesystem::read_link(fuse_req_t call, NodeId id) {
    calls_.serve(call, [this, call, id](Request& request) {
        const tree::Node& node = nodes_.find(request, id).node;
        fuse_reply_readlink(call, node.declaration->show(request, node.location)->c_str());
    });
}

Snapshot Filesystem::take_snapshot(Request& request, KnownNode& known) {
    const tree::Node& node = known.node;
    if (node.declaration->kind == Kind::directory) {
        std::vector<tree::Node> children = tree::children(request, node);
        children.insert(children.begin(), {{.name = "."}, {.name = ".."}});
        return {.children = std::make_shared<const std::vector<tree::Node>>(std::move(children))};
    }
    if (node.declaration->kind == Kind::log) {
        throw Error(ESTALE, "the log has been rotated twice");
    }
    Text text = node.declaration->show(request, node.location);
    known.last_size = text->size();
    return {std::move(text)};
}

// Opening a value asks the kernel nothing.
Snapshot Filesystem::peek_at_value(Request& request, KnownNode& known) {
    Snapshot snapshot;
    request.cached_only = true;
    try {
        failure_of([&] { snapshot = take_snapshot(request, known); });
    } catch (const Pending&) {
        snapshot = {};
    }
    request.cached_only = false;
    return snapshot;
}

// The next fstat() then comes to us, and the kernel discards the sizes that are still on their way to it.
// Dropping attributes alone takes no lock that a reader could hold.
void Filesystem::drop_cached_size(KnownNode& known) const {
    fuse_lowlevel_notify_inval_inode(session(), raw(known.id), -1, 0);
    known.told_size = 0;
    ++known.tellings;
}

void Filesystem::open(fuse_req_t call, NodeId id, fuse_file_info info) {
    const std::optional<Snapshot> kept = detours_.end(id, caller_of(call), engine_.environment.now());
    calls_.serve(call, [this, call, id, info, kept](Request& request) {
        KnownNode& known = nodes_.find(request, id);
        const tree::Declaration& declaration = *known.node.declaration;
        const int access = info.flags & O_ACCMODE;
        // The opener is checked as well as the writer, or it could get a privileged program to write.
        if (access != O_RDONLY) {
            tree::authorise_opening(request, known.node);
        }
        Snapshot snapshot;
        if (access != O_WRONLY && declaration.kind != Kind::log) {
            snapshot = declaration.kind == Kind::value ? peek_at_value(request, known)
                       : kept && *kept                 ? *kept
                                                       : take_snapshot(request, known);
        }
        if (!kept && declaration.kind != Kind::log &&
            detours_.begin(known, request.caller, snapshot, tenants_.of_caller(request),
                           engine_.environment.now())) {
            throw Error(ESTALE, "the inode shows another snapshot");
        }
        if (declaration.kind == Kind::value
                ? !snapshot || snapshot.size() != known.told_size
                : declaration.kind == Kind::table && files_.newest_on(id) == nullptr) {
            drop_cached_size(known);
        }

        OpenFile& file = files_.open(id, request.caller, std::move(snapshot), tenants_.of_caller(request));
        file.unread = access != O_WRONLY;
        file.tellings = known.tellings;
        fuse_file_info reply = info;
        reply.fh = raw(file.handle);
        reply.direct_io = declaration.kind == Kind::directory ? 0 : 1;  // the page cache would tear values
        if (fuse_reply_open(call, &reply) != 0) {
            files_.close(file.handle);
        }
    });
}

bool Filesystem::is_still_good(const OpenFile& file, Kind kind) const {
    return file.unread &&
           (kind != Kind::value ||
            (file.taken > last_write_ && engine_.environment.now() - file.taken < unread_value_life));
}

// Offset 0 starts a new snapshot; any other continues the one that is held. nullptr at the end of one
// that was lost with an earlier serving process.
const Snapshot* Filesystem::snapshot_to_read(Request& request, NodeId id, std::uint64_t offset,
                                             Handle handle) {
    OpenFile* file = files_.find(handle);
    if (file == nullptr && offset > 0) {
        if (!files_.had_ended(handle, offset)) {
            throw Error(ESTALE, "the snapshot was lost in a restart");
        }
        return nullptr;
    }
    if (file == nullptr || !file->snapshot || offset == 0) {
        KnownNode& known = nodes_.find(request, id);
        if (file == nullptr || !file->snapshot || !is_still_good(*file, known.node.declaration->kind)) {
            Snapshot snapshot = take_snapshot(request, known);
            if (file == nullptr) {
                file = &files_.open(id, request.caller, std::move(snapshot), tenants_.of_caller(request),
                                    handle);
            } else {
                files_.hold(*file, std::move(snapshot), tenants_.of_caller(request));
            }
            if (known.told_size != 0 && known.told_size != file->snapshot.size()) {
                drop_cached_size(known);
            }
        }
    }
    file->unread &= offset > 0;  // tac comes to the start last
    return &file->snapshot;
}

// A log is known by its id alone, so that a reader can carry on after a restart.
bool Filesystem::reply_from_log(fuse_req_t call, NodeId id, std::size_t size, std::uint64_t offset) const {
    const EventLog& log = engine_.journal.event_log;
    for (std::uint64_t age = 0; age <= std::min<std::uint64_t>(raw(log.newest()), 1); ++age) {
        if (const EventLog::Generation generation{raw(log.newest()) - age};
            id == KnownNodes::id_of(generation)) {
            reply_with_text(call, log.text(generation, offset, size), size, 0);
            return true;
        }
    }
    return false;
}

void Filesystem::read(fuse_req_t call, NodeId id, std::size_t size, std::uint64_t offset, Handle handle) {
    calls_.serve(call, [=, this](Request& request) {
        if (reply_from_log(call, id, size, offset)) {
            return;
        }
        const Snapshot* snapshot = snapshot_to_read(request, id, offset, handle);
        if (snapshot == nullptr || offset >= snapshot->size()) {
            fuse_reply_buf(call, nullptr, 0);
        } else if (snapshot->text) {
            calls_.slices.reply(call, handle, snapshot->text,
                                std::string_view(*snapshot->text).substr(offset, size));
        } else {
            reply_with_children(call, id, *snapshot->children, size, offset);
        }
    });
}

// For a private mapping, which FUSE cannot refuse, and for sendfile(). Both go by the inode's size and
// share its pages, so they are served only where neither can belong to another snapshot.
void Filesystem::read_pages(fuse_req_t call, NodeId id, std::size_t size, std::uint64_t offset,
                            Handle handle) {
    calls_.serve(call, [=, this](Request& request) {
        if (reply_from_log(call, id, size, offset)) {
            return;
        }
        const KnownNode& known = nodes_.find(request, id);
        OpenFile* file = files_.find(handle);
        const auto agrees = [&](const OpenFile* other) {
            return other == file || (known.node.declaration->kind == Kind::table &&
                                     other->snapshot.has_text_of(file->snapshot));
        };
        // Of two sizes that cross on their way, the kernel may keep either. A table's inode has only one.
        const bool may_have_other_size = known.node.declaration->kind == Kind::value && file != nullptr &&
                                         !file->paged && file->tellings != known.tellings;
        if (file == nullptr || !file->snapshot || file->snapshot.size() != known.told_size ||
            may_have_other_size || !std::ranges::all_of(files_.all_on(id), agrees)) {
            throw Error(EINVAL, "the page cache cannot hold this snapshot");
        }
        file->paged = true;
        reply_with_text(call, *file->snapshot.text, size, offset);
    });
}

void Filesystem::reply_with_children(fuse_req_t call, NodeId id, const std::vector<tree::Node>& children,
                                     std::size_t size, std::uint64_t offset) {
    std::vector<char> buffer(size);
    std::size_t used = 0;
    for (; offset < children.size(); ++offset) {
        const tree::Node& child = children[offset];
        if (used + fuse_add_direntry_plus(call, nullptr, 0, child.name.c_str(), nullptr, 0) > size) {
            break;
        }
        fuse_entry_param entry{};
        entry.attr.st_ino = raw(id);
        entry.attr.st_mode = offset < 2 ? S_IFDIR : 0;
        if (child.declaration != nullptr) {  // unlike "." and "..", and the names that a reload has left
            const NodeId child_id = KnownNodes::id_of(id, child);
            entry = metadata_.of_listed(nodes_.count_lookup(child_id, child), files_.newest_on(child_id));
        }
        used += fuse_add_direntry_plus(call, &buffer[used], size - used, child.name.c_str(), &entry,
                                       static_cast<off_t>(offset + 1));
    }
    fuse_reply_buf(call, buffer.data(), used);
}

// One write is one command, wherever the file's offset stands.
void Filesystem::write(fuse_req_t call, NodeId id, std::string bytes, Handle handle) {
    const auto step = [this, call, id, handle, bytes = std::move(bytes)](Request& request) {
        tree::write(request, nodes_.find(request, id).node, bytes);
        last_write_ = engine_.environment.now();
        if (OpenFile* file = files_.find(handle)) {
            files_.hold(*file, {}, tenants_.of_caller(request));
        }
        fuse_reply_write(call, bytes.size());
    };
    calls_.serve(call, step, Calls::Interruptible::no);
}

}  // namespace rdmafs::fuse
