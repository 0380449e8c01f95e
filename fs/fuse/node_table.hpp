#pragma once

#include <ctime>
#include <unordered_map>

#include "fs/tree/node.hpp"

namespace rdmafs::fuse {

// A hash of the node's path, with the device's index in place of its name. So an id means the same to
// every serving process, follows a rename, and never passes to another device.
enum class NodeId : std::uint64_t { root = 1 };

struct KnownNode {
    NodeId id{};
    tree::Node node;
    std::optional<std::uint64_t> last_size;  // of its newest snapshot
    std::uint64_t told_size = 0;             // what the kernel has cached
    std::timespec told_time{};
};

// The nodes that the kernel knows by id. It is only a cache: an unknown id is found again by walking
// the directories, which is what keeps bind mounts and working directories alive across a crash.
class NodeTable {
public:
    explicit NodeTable(SessionCounts& counts) : counts_(counts) {}

    static NodeId id_of(NodeId parent, const tree::Node& node);

    KnownNode& remember(NodeId id, const tree::Node& node);
    void forget(NodeId id);

    // Throws ENOENT if the node no longer exists.
    KnownNode& find(View& view, NodeId id);

    void shrink();

private:
    void walk(View& view, NodeId directory_id, const tree::Node& directory, NodeId wanted, Tally& tally);

    SessionCounts& counts_;
    std::unordered_map<NodeId, KnownNode> known_;
    std::unordered_map<NodeId, tree::Node> passed_;  // on the last walks; the kernel may ask for them next
};

}  // namespace rdmafs::fuse
