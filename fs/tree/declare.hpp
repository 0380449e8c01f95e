#pragma once

#include "formatters/table.hpp"
#include "fs/tree/node.hpp"
#include "netlink/features.hpp"

// The words in which the layout is written.
namespace rdmafs::tree {

using Condition = std::function<bool(Request&, const Location&)>;
using ShowString = std::function<std::string(Request&, const Location&)>;

Declaration directory(Layout layout);
Declaration value(ShowString show);
Declaration table(Show show);
Declaration link(ShowString target);
Declaration writable(Declaration file, Store store);

// One child. It is dispensable() if its condition cannot be decided.
Children named(std::string name, Declaration declaration, Condition exists = {});

// One child that can be reached by name, but that no listing shows.
Children hidden(std::string name, Declaration declaration, Condition exists = {});

// A listing does without these children if they cannot be found out; a lookup reports why.
Children dispensable(Children entry);

struct Member {
    std::string name;  // any bytes; escaped where it becomes a file name
    std::function<void(Location&)> locate;
    std::optional<mode_t> permissions;  // of its file in sysfs
};

// Children that behave alike, and whose names come from the kernel.
Children family(std::function<std::vector<Member>(Request&, const Location&)> members,
                Declaration declaration, Lifetime lifetime);

Condition kernel_has(bool Features::*feature);

const Device& device_at(Request& request, const Location& location);

// The file at this place in sysfs.
bool exists_in_sysfs(Request& request, const Location& location);
std::string read_from_sysfs(Request& request, const Location& location);

// One field of a netlink record. Where the record lacks it, sysfs's file of that name stands in, and
// without either there is no file. While the record cannot be had, the file is there to tell the errno.
// A device that netlink does not know has no records, and leaves the name to from_sysfs().
template <class Record, class Field>
Children attribute(std::string name, const Record& (*record)(Request&, const Location&),
                   std::optional<Field> Record::*field,
                   std::string (*format)(const std::type_identity_t<Field>&)) {
    return named(std::move(name), value([=](Request& request, const Location& location) {
                     const std::optional<Field>& known = record(request, location).*field;
                     return known ? format(*known) : read_from_sysfs(request, location);
                 }),
                 [=](Request& request, const Location& location) {
                     if (location.device && !device_at(request, location).ports) {
                         return false;
                     }
                     if (exists_in_sysfs(request, location)) {
                         return true;
                     }
                     bool has_field = false;
                     const auto failure =
                         failure_of([&] { has_field = (record(request, location).*field).has_value(); });
                     return has_field || (failure && failure->code() != ENOENT);
                 });
}

}  // namespace rdmafs::tree
