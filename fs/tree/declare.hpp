#pragma once

#include "formatters/table.hpp"
#include "fs/tree/node.hpp"
#include "netlink/features.hpp"

// The words in which the layout is written.
namespace rdmafs::tree {

using Condition = std::function<bool(View&, const Place&)>;
using ShowString = std::function<std::string(View&, const Place&)>;

Behaviour directory(Entries entries);
Behaviour value(ShowString show);
Behaviour table(Show show);
Behaviour link(ShowString target);
Behaviour writable(Behaviour file, Store store, Privilege privilege = Privilege::net_admin);

// One child. It is dispensable() if its condition cannot be decided.
Entry named(std::string name, Behaviour behaviour, Condition exists = {});

// One child that can be reached by name, but that no listing shows.
Entry hidden(std::string name, Behaviour behaviour, Condition exists = {});

// A listing does without these children if they cannot be found out; a lookup reports why.
Entry dispensable(Entry entry);

struct Member {
    std::string name;  // any bytes; escaped where it becomes a file name
    std::function<void(Place&)> locate = {};
};

// Children that behave alike, and whose names come from the kernel.
Entry family(std::function<std::vector<Member>(View&, const Place&)> members, Behaviour behaviour,
             Lifetime lifetime);

Condition kernel_has(bool Features::*feature);

const Device& device_at(View& view, const Place& place);

// The file at this place in sysfs.
bool exists_in_sysfs(View& view, const Place& place);
std::string read_from_sysfs(View& view, const Place& place);

// One field of a netlink record. Where the record lacks it, sysfs's file of that name stands in, and
// without either there is no file.
template <class Record, class Field>
Entry attribute(std::string name, const Record& (*record)(View&, const Place&),
                std::optional<Field> Record::*field,
                std::string (*format)(const std::type_identity_t<Field>&)) {
    return named(std::move(name), value([=](View& view, const Place& place) {
                     const std::optional<Field>& known = record(view, place).*field;
                     return known ? format(*known) : read_from_sysfs(view, place);
                 }),
                 [=](View& view, const Place& place) {
                     return exists_in_sysfs(view, place) || record(view, place).*field;
                 });
}

}  // namespace rdmafs::tree
