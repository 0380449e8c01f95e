#include "fs/tree/node.hpp"

#include "fs/tree/asking.hpp"

namespace rdmafs::tree {
namespace {

mode_t permissions_for(const Declaration& declaration) {
    switch (declaration.kind) {
        case Kind::directory: return 0755;
        case Kind::link: return 0777;
        default: return declaration.store ? 0644 : 0444;
    }
}

void require_device(Request& request, const Node& directory) {
    if (directory.location.device && directory.declaration->can_be_unplugged) {
        ask::device(request, *directory.location.device);
    }
}

}  // namespace

Node& Listing::add(const std::string& name, const Declaration& declaration, const Location& directory,
                   Lifetime lifetime) {
    if (!wanted_) {
        names_.insert(name);
    }
    return nodes.emplace_back(
        Node{name, &declaration, directory.below(name), permissions_for(declaration), lifetime});
}

std::vector<Node> children(Request& request, const Node& directory, Listing::Hidden hidden) {
    require_device(request, directory);
    Listing listing(hidden);
    for (const Children& entry : directory.declaration->layout) {
        entry(request, directory.location, listing);
    }
    return std::move(listing.nodes);
}

std::optional<Node> child(Request& request, const Node& directory, std::string_view name) {
    require_device(request, directory);
    Listing listing(name);
    for (const Children& entry : directory.declaration->layout) {
        entry(request, directory.location, listing);
        if (!listing.nodes.empty()) {
            return std::move(listing.nodes.front());
        }
    }
    return std::nullopt;
}

}  // namespace rdmafs::tree
