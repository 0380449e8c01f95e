#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "fs/fuse/node_table.hpp"
#include "fs/fuse/session_memory.hpp"
#include "fs/tree/writing.hpp"

namespace rdmafs::fuse {

// What an open file reads from until it starts again: a file's text, or a directory's children.
struct Snapshot {
    Text text;
    std::shared_ptr<const std::vector<tree::Node>> children;

    explicit operator bool() const { return text || children; }
    [[nodiscard]] std::uint64_t size() const { return text ? text->size() : children->size(); }
    [[nodiscard]] bool has_text_of(const Snapshot& other) const {
        return text && other.text && (text == other.text || *text == *other.text);
    }
};

struct OpenFile {
    Handle handle{};
    NodeId node{};
    Caller opener;
    Snapshot snapshot;
    TimePoint taken;
    bool unread = true;          // the snapshot was taken for open() or fstat(), and is still to be read
    bool paged = false;          // the snapshot is in the page cache, for mmap() or sendfile()
    std::uint64_t tellings = 0;  // what its node's would be, if nobody else had asked since it was opened
};

// The open files, and what they cost each user. Past a limit, open() or read() is refused at once.
class OpenFiles {
public:
    struct Limits {
        std::uint64_t files_per_user = 32768;
        std::uint64_t files = 262144;
        std::uint64_t bytes_per_user = std::uint64_t{256} << 20U;
        std::uint64_t bytes = std::uint64_t{1024} << 20U;
    };

    OpenFiles(Engine& engine, SessionMemory& memory, Limits limits);

    // `inherited` is the handle of a file that was opened under an earlier serving process.
    OpenFile& open(NodeId node, const Caller& opener, std::optional<Handle> inherited = std::nullopt);
    OpenFile& open_holding(NodeId node, const Caller& opener, Snapshot snapshot);
    void close(Handle handle);

    OpenFile* find(Handle handle);
    // The file that this thread opened last on this node, if it is still open.
    OpenFile* opened_by(ThreadId thread, NodeId node);
    [[nodiscard]] const OpenFile* newest_on(NodeId node) const;
    [[nodiscard]] std::vector<const OpenFile*> all_on(NodeId node) const;

    void hold(OpenFile& file, Snapshot snapshot);
    void release_snapshot(OpenFile& file);

    // For a handle that is not ours: whether its snapshot ended at this offset or before.
    [[nodiscard]] bool had_ended(Handle handle, std::uint64_t offset) const;

private:
    struct Account {
        std::uint64_t files = 0;
        std::uint64_t bytes = 0;
        std::unordered_map<const void*, std::uint64_t> holds;  // a shared snapshot is paid for once
        bool refused = false;

        void add(const Snapshot& snapshot);
        void remove(const Snapshot& snapshot);
    };

    [[noreturn]] void refuse(uid_t user, int code, const std::string& what);
    void publish_counts();

    Engine& engine_;
    SessionMemory& memory_;
    Limits limits_;
    std::unordered_map<Handle, OpenFile> files_;
    std::map<std::pair<ThreadId, NodeId>, Handle> by_opener_;
    std::set<std::pair<NodeId, Handle>> by_node_;
    std::unordered_map<uid_t, Account> accounts_;
    Account everyone_;
};

}  // namespace rdmafs::fuse
