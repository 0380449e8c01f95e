// bench-null-fs DIRECTORY MOUNTPOINT: serves a copy of DIRECTORY from memory, doing the least that a FUSE
// file system of changing values can: low-level API, one thread, direct I/O, cached entries and
// attributes, no flush. Says "ready" once mounted; SIGTERM unmounts.
#ifndef FUSE_USE_VERSION
#define FUSE_USE_VERSION 35
#endif
#include <fuse_lowlevel.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "program.h"

namespace {

constexpr double forever = 86400;

struct Node {
    struct stat status {};
    std::string text;
    std::map<std::string, fuse_ino_t, std::less<>> children;
};

using Nodes = std::vector<Node>;  // Indexed by node id.

Nodes load(const std::filesystem::path& root) {
    Nodes nodes(FUSE_ROOT_ID + 1);
    std::vector<std::filesystem::path> paths(nodes.size(), root);
    for (fuse_ino_t id = FUSE_ROOT_ID; id < nodes.size(); ++id) {
        Node node;
        node.status.st_ino = id;
        node.status.st_nlink = 1;
        node.status.st_size = 4096;
        node.status.st_blocks = 8;
        if (is_directory(paths[id])) {
            node.status.st_mode = S_IFDIR | 0555;
            for (const auto& entry : std::filesystem::directory_iterator(paths[id])) {
                node.children.emplace(entry.path().filename(), paths.size());
                paths.push_back(entry.path());
            }
        } else {
            node.status.st_mode = S_IFREG | 0444;
            node.text = bench::OpenFile(paths[id]).rest();
        }
        nodes.resize(paths.size());
        nodes[id] = std::move(node);
    }
    return nodes;
}

const Node& node_of(fuse_req_t request, fuse_ino_t id) {
    return (*static_cast<const Nodes*>(fuse_req_userdata(request)))[id];
}

fuse_entry_param entry_of(fuse_req_t request, fuse_ino_t id) {
    fuse_entry_param entry{};
    entry.ino = id;
    entry.attr = node_of(request, id).status;
    entry.attr_timeout = entry.entry_timeout = forever;
    return entry;
}

void on_lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
    const auto& children = node_of(request, parent).children;
    const auto found = children.find(name);
    if (found == children.end()) {
        fuse_reply_err(request, ENOENT);
        return;
    }
    const fuse_entry_param entry = entry_of(request, found->second);
    fuse_reply_entry(request, &entry);
}

void on_getattr(fuse_req_t request, fuse_ino_t id, fuse_file_info* /*file*/) {
    fuse_reply_attr(request, &node_of(request, id).status, forever);
}

void on_open(fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* file) {
    file->direct_io = 1;
    fuse_reply_open(request, file);
}

void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, fuse_file_info* /*file*/) {
    const std::string_view text = node_of(request, id).text;
    const std::string_view slice = text.substr(std::min(static_cast<size_t>(offset), text.size()), size);
    fuse_reply_buf(request, slice.data(), slice.size());
}

// On a writable mount every read spoils the file's cached atime, and the next fstat costs a request.
// A listing that carries attributes renews them all at once.
void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, fuse_file_info* /*file*/) {
    std::vector<char> buffer(size);
    size_t used = 0;
    off_t position = 0;
    for (const auto& [name, child] : node_of(request, id).children) {
        if (++position <= offset) {
            continue;
        }
        const fuse_entry_param entry = entry_of(request, child);
        const size_t needed = fuse_add_direntry_plus(request, buffer.data() + used, size - used, name.c_str(),
                                                     &entry, position);
        if (needed > size - used) {
            break;
        }
        used += needed;
    }
    fuse_reply_buf(request, buffer.data(), used);
}

void serve(const bench::Arguments& arguments) {
    bench::require(arguments.size() == 2, "usage: DIRECTORY MOUNTPOINT");
    Nodes nodes = load(arguments[0]);

    // Flush is left out: after one ENOSYS the kernel sends no more.
    fuse_lowlevel_ops operations{};
    operations.lookup = on_lookup;
    operations.getattr = on_getattr;
    operations.open = on_open;
    operations.read = on_read;
    operations.readdirplus = on_readdirplus;

    fuse_args options{};
    fuse_opt_add_arg(&options, "bench-null-fs");
    fuse_opt_add_arg(&options, "-odefault_permissions,noatime");
    const std::unique_ptr<fuse_session, decltype(&fuse_session_destroy)> session(
        fuse_session_new(&options, &operations, sizeof operations, &nodes), fuse_session_destroy);
    fuse_opt_free_args(&options);
    bench::require(session && fuse_set_signal_handlers(session.get()) == 0 &&
                       fuse_session_mount(session.get(), arguments[1].c_str()) == 0,
                   "cannot mount");
    bench::say("ready\n");
    fuse_session_loop(session.get());
    fuse_session_unmount(session.get());
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, serve);
}
