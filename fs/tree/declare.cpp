#include "fs/tree/declare.hpp"

#include "formatters/escape.hpp"
#include "fs/tree/asking.hpp"

namespace rdmafs::tree {
namespace {

Show sharing(ShowString show) {
    return [show = std::move(show)](Request& request, const Location& location) {
        return shared(show(request, location));
    };
}

}  // namespace

Declaration directory(Layout layout) {
    return {.kind = Kind::directory, .layout = std::move(layout)};
}

Declaration value(ShowString show) {
    return {Kind::value, sharing(std::move(show))};
}

Declaration table(Show show) {
    return {Kind::table, std::move(show)};
}

Declaration link(ShowString target) {
    return {Kind::link, sharing(std::move(target))};
}

Declaration writable(Declaration file, Store store) {
    file.store = std::move(store);
    return file;
}

Children dispensable(Children entry) {
    return [entry = std::move(entry)](Request& request, const Location& directory, Listing& listing) {
        if (const auto failure = failure_of([&] { entry(request, directory, listing); });
            failure && listing.looked_up()) {
            throw Error(*failure);
        }
    };
}

Children named(std::string name, Declaration declaration, Condition exists) {
    return dispensable(
        [name = std::move(name), declaration = std::make_shared<const Declaration>(std::move(declaration)),
         exists = std::move(exists)](Request& request, const Location& directory, Listing& listing) {
            if (listing.wants(name) && (!exists || exists(request, directory.below(name)))) {
                listing.add(name, *declaration, directory, exists ? Lifetime::structural : Lifetime::fixed);
            }
        });
}

Children hidden(std::string name, Declaration declaration, Condition exists) {
    return [entry = named(std::move(name), std::move(declaration), std::move(exists))](
               Request& request, const Location& directory, Listing& listing) {
        if (listing.shows_hidden()) {
            entry(request, directory, listing);
        }
    };
}

Children family(std::function<std::vector<Member>(Request&, const Location&)> members,
                Declaration declaration, Lifetime lifetime) {
    return [members = std::move(members),
            declaration = std::make_shared<const Declaration>(std::move(declaration)),
            lifetime](Request& request, const Location& directory, Listing& listing) {
        for (const Member& member : members(request, directory)) {
            if (const std::string name = text::file_name(member.name); listing.wants(name)) {
                Node& node = listing.add(name, *declaration, directory, lifetime);
                node.location.name = member.name;
                if (member.permissions) {
                    node.permissions = *member.permissions & read_bits;
                }
                if (member.locate) {
                    member.locate(node.location);
                }
            }
        }
    };
}

Condition kernel_has(bool Features::*feature) {
    return [feature](Request& request, const Location&) { return ask::features(request).*feature; };
}

const Device& device_at(Request& request, const Location& location) {
    if (!location.device) {
        throw Error(ENOENT, "no device");
    }
    return ask::device(request, *location.device);
}

bool exists_in_sysfs(Request& request, const Location& location) {
    const SysfsEntry* entry =
        location.device ? ask::sysfs_entry(request, &device_at(request, location), location.path) : nullptr;
    return entry != nullptr && entry->type == FileInfo::Type::file;
}

std::string read_from_sysfs(Request& request, const Location& location) {
    return ask::sysfs_file(request, &device_at(request, location), location.path);
}

}  // namespace rdmafs::tree
