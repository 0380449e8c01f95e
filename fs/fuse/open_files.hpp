#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "fs/fuse/known_nodes.hpp"
#include "fs/fuse/session_memory.hpp"
#include "fs/host/procfs.hpp"

namespace rdmafs::fuse {

// What an open file reads from until it starts again: a file's text, or a directory's children.
struct Snapshot {
    Text text;
    std::shared_ptr<const std::vector<tree::Node>> children;

    explicit operator bool() const { return text || children; }
    [[nodiscard]] const void* identity() const {
        return text ? static_cast<const void*>(text.get()) : children.get();
    }
    [[nodiscard]] std::uint64_t size() const { return text ? text->size() : children->size(); }
    [[nodiscard]] bool has_text_of(const Snapshot& other) const {
        return text && other.text && (text == other.text || *text == *other.text);
    }
};

struct OpenFile {
    Handle handle{};
    NodeId node{};
    Caller opener;
    std::optional<Tenant> payer;  // nobody, for a file of the common allowance
    Snapshot snapshot;
    TimePoint taken;
    bool unread = true;          // the snapshot was taken for open() or fstat(), and is still to be read
    bool paged = false;          // the snapshot is in the page cache, for mmap() or sendfile()
    std::uint64_t tellings = 0;  // what its node's would be, if nobody else had asked since it was opened
};

// The open files, and what they cost each tenant. Past a limit, open() or read() is refused.
//
// Finding out who a caller is takes a query, so the first files come out of a common allowance, and
// nobody is asked until that is used up.
class OpenFiles {
public:
    struct Amount {
        std::uint64_t files = 0;
        std::uint64_t bytes = 0;
    };

    struct Limits {
        Amount common{1024, std::uint64_t{64} << 20U};
        Amount share{32768, std::uint64_t{256} << 20U};
        Amount all{262144, std::uint64_t{1024} << 20U};
        // The end of `all` is kept for tenants who hold no more than `little`.
        Amount kept{65536, std::uint64_t{256} << 20U};
        Amount little{256, std::uint64_t{8} << 20U};
    };

    // Tells who is calling. If it throws, as Pending, nothing has been changed.
    using Identify = std::function<Tenant()>;

    OpenFiles(Engine& engine, SessionMemory& memory, Limits limits);

    // `inherited` is the handle of a file that was opened under an earlier serving process.
    OpenFile& open(NodeId node, const Caller& opener, Snapshot snapshot, const Identify& identify,
                   std::optional<Handle> inherited = std::nullopt);
    void close(Handle handle);

    [[nodiscard]] const std::unordered_map<Handle, OpenFile>& all() const { return files_; }
    OpenFile* find(Handle handle);
    // The file that this thread opened last on this node, if it is still open.
    OpenFile* opened_by(ThreadId thread, NodeId node);
    [[nodiscard]] const OpenFile* newest_on(NodeId node) const;
    [[nodiscard]] std::vector<const OpenFile*> all_on(NodeId node) const;

    void hold(OpenFile& file, Snapshot snapshot, const Identify& identify);

    // For a handle that is not ours: whether its snapshot ended at this offset or before.
    [[nodiscard]] bool had_ended(Handle handle, std::uint64_t offset) const;

private:
    using Payer = std::optional<Tenant>;

    struct Account {
        Amount held;
        std::unordered_map<const void*, std::uint64_t> holds;  // a shared snapshot is paid for once
        bool refused = false;

        void add(const Snapshot& snapshot);
        void remove(const Snapshot& snapshot);
        // What it would hold with a file that has this snapshot, in place of `replaced` if that is given.
        [[nodiscard]] Amount with(const Snapshot& snapshot, const OpenFile* replaced) const;
    };

    // `file` is the one that is to hold the snapshot, unless that is a new one.
    Payer find_payer(const OpenFile* file, const Snapshot& snapshot, const Identify& identify);
    void admit(const Tenant& tenant, const OpenFile* file, const Snapshot& snapshot);
    [[nodiscard]] Amount held_with(const Payer& payer, const OpenFile* file, const Snapshot& snapshot) const;
    [[noreturn]] void refuse(const Tenant& tenant, int code, const std::string& what);
    void charge(OpenFile& file, Payer payer, Snapshot snapshot);
    void discharge(const OpenFile& file);
    void publish_counts();

    Engine& engine_;
    SessionMemory& memory_;
    Limits limits_;
    std::unordered_map<Handle, OpenFile> files_;
    std::map<std::pair<ThreadId, NodeId>, Handle> by_opener_;
    std::set<std::pair<NodeId, Handle>> by_node_;
    std::map<Payer, Account> accounts_;
    Account everyone_;
};

}  // namespace rdmafs::fuse
