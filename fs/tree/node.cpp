#include "fs/tree/node.hpp"

#include "fs/state/source/netlink.hpp"

namespace rdmafs::tree {
namespace {

mode_t permissions_for(const Behaviour& behaviour) {
    switch (behaviour.kind) {
        case Kind::directory: return 0755;
        case Kind::link: return 0777;
        default: return behaviour.store ? 0644 : 0444;
    }
}

void require_device(View& view, const Place& place) {
    if (place.device) {
        source::device(view, *place.device);
    }
}

}  // namespace

Node& Listing::add(const std::string& name, const Behaviour& behaviour, const Place& directory,
                   Lifetime lifetime) {
    if (!wanted_) {
        names_.insert(name);
    }
    return nodes.emplace_back(
        Node{name, &behaviour, directory.below(name), permissions_for(behaviour), lifetime});
}

std::vector<Node> children(View& view, const Node& directory, Listing::Hidden hidden) {
    require_device(view, directory.place);
    Listing listing(hidden);
    view.each(directory.behaviour->entries,
              [&](const Entry& entry) { entry(view, directory.place, listing); });
    return std::move(listing.nodes);
}

std::optional<Node> child(View& view, const Node& directory, std::string_view name) {
    require_device(view, directory.place);
    Listing listing(name);
    for (const Entry& entry : directory.behaviour->entries) {
        entry(view, directory.place, listing);
        if (!listing.nodes.empty()) {
            return std::move(listing.nodes.front());
        }
    }
    return std::nullopt;
}

}  // namespace rdmafs::tree
