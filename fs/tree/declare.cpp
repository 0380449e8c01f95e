#include "fs/tree/declare.hpp"

#include "formatters/escape.hpp"
#include "fs/state/source/sysfs.hpp"

namespace rdmafs::tree {
namespace {

Show sharing(ShowString show) {
    return [show = std::move(show)](View& view, const Place& place) { return shared(show(view, place)); };
}

}  // namespace

Behaviour directory(Entries entries) {
    return {.kind = Kind::directory, .entries = std::move(entries)};
}

Behaviour value(ShowString show) {
    return {Kind::value, sharing(std::move(show))};
}

Behaviour table(Show show) {
    return {Kind::table, std::move(show)};
}

Behaviour link(ShowString target) {
    return {Kind::link, sharing(std::move(target))};
}

Behaviour writable(Behaviour file, Store store, Privilege privilege) {
    file.store = std::move(store);
    file.privilege = privilege;
    return file;
}

Entry dispensable(Entry entry) {
    return [entry = std::move(entry)](View& view, const Place& directory, Listing& listing) {
        Tally tally;
        tally.attempt([&] { entry(view, directory, listing); });
        tally.fail_unless(!listing.looked_up());
    };
}

Entry named(std::string name, Behaviour behaviour, Condition exists) {
    return dispensable([name = std::move(name),
                        behaviour = std::make_shared<const Behaviour>(std::move(behaviour)),
                        exists = std::move(exists)](View& view, const Place& directory, Listing& listing) {
        if (listing.wants(name) && (!exists || exists(view, directory.below(name)))) {
            listing.add(name, *behaviour, directory, exists ? Lifetime::structural : Lifetime::fixed);
        }
    });
}

Entry hidden(std::string name, Behaviour behaviour, Condition exists) {
    return [entry = named(std::move(name), std::move(behaviour), std::move(exists))](
               View& view, const Place& directory, Listing& listing) {
        if (listing.shows_hidden()) {
            entry(view, directory, listing);
        }
    };
}

Entry family(std::function<std::vector<Member>(View&, const Place&)> members, Behaviour behaviour,
             Lifetime lifetime) {
    return [members = std::move(members), behaviour = std::make_shared<const Behaviour>(std::move(behaviour)),
            lifetime](View& view, const Place& directory, Listing& listing) {
        for (const Member& member : members(view, directory)) {
            if (const std::string name = text::file_name(member.name); listing.wants(name)) {
                Place& place = listing.add(name, *behaviour, directory, lifetime).place;
                place.name = member.name;
                if (member.locate) {
                    member.locate(place);
                }
            }
        }
    };
}

Condition kernel_has(bool Features::*feature) {
    return [feature](View& view, const Place&) { return source::features(view).*feature; };
}

const Device& device_at(View& view, const Place& place) {
    if (!place.device) {
        throw Error(ENOENT, "no device");
    }
    return source::device(view, *place.device);
}

bool exists_in_sysfs(View& view, const Place& place) {
    const source::SysfsEntry* entry =
        place.device ? source::sysfs_entry(view, &device_at(view, place), place.path) : nullptr;
    return entry != nullptr && entry->type == FileInfo::Type::file;
}

std::string read_from_sysfs(View& view, const Place& place) {
    return source::sysfs_file(view, &device_at(view, place), place.path);
}

}  // namespace rdmafs::tree
