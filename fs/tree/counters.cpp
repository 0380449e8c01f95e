#include "formatters/values.hpp"
#include "fs/state/source/sysfs_counters.hpp"
#include "fs/tree/controls.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/passthrough.hpp"

// A port's counters/, hw_counters/ and optional_counters/. Listing them reads no counter.
namespace rdmafs::tree {
namespace {

std::string in_hw_counters(const Place& place, std::string_view name) {
    return source::port_path(place.port, join_path("hw_counters", name));
}

const source::SysfsDirectory* sysfs_hw_counters(View& view, const Place& place) {
    return source::sysfs_directory(view, &device_at(view, place), in_hw_counters(place, ""));
}

std::span<const CounterSlot> slots(View& view, const Place& place, Keep keep) {
    return source::counter_slots(view, device_at(view, place), place.port, keep);
}

// Sysfs is asked first because it answers even while the driver is stuck. In another network
// namespace it has no counters; and if the kernel cannot name them either, they have to be read.
std::vector<Member> permanent_counters(View& view, const Place& place) {
    std::vector<Member> members;
    if (const auto* files = sysfs_hw_counters(view, place)) {
        for (const source::SysfsEntry& file : *files) {
            if (file.type == FileInfo::Type::file && file.name != "lifespan") {
                members.push_back({file.name});
            }
        }
        return members;
    }
    const auto named_slots = slots(view, place, Keep::long_term);
    for (const CounterSlot& slot : named_slots) {
        if (!slot.enabled) {
            members.push_back({slot.name});
        }
    }
    if (named_slots.empty()) {
        const auto& counters = source::netlink_counters(view, device_at(view, place), place.port).value;
        for (const Counter& counter : counters ? std::span(*counters) : std::span<const Counter>()) {
            members.push_back({counter.name});
        }
    }
    return members;
}

std::vector<Member> optional_counters(View& view, const Place& place) {
    std::vector<Member> members;
    for (const CounterSlot& slot : slots(view, place, Keep::long_term)) {
        if (slot.enabled) {
            members.push_back({slot.name});
        }
    }
    return members;
}

std::vector<Member> enabled_counters(View& view, const Place& place) {
    std::vector<Member> members;
    if (!optional_counters(view, place).empty()) {
        for (const CounterSlot& slot : slots(view, place, Keep::ttl)) {
            if (slot.enabled == Switch::on) {
                members.push_back({slot.name});
            }
        }
    }
    return members;
}

// One netlink answer serves all of a port's counters.
std::string hardware_counter(View& view, const Place& place) {
    const Device& device = device_at(view, place);
    const auto& counters = source::netlink_counters(view, device, place.port).value;
    if (const auto count = counters ? value_of(*counters, place.name) : std::nullopt) {
        return text::number(*count);
    }
    return source::sysfs_file(view, &device, in_hw_counters(place, place.name));
}

// In counters/ a failure stays EINVAL, like that of the files around it: node_exporter gives up on EIO.
std::string hardware_counter_with_sysfs_errno(View& view, const Place& place) {
    try {
        return hardware_counter(view, place);
    } catch (const Error& error) {
        if (error.code() != EINVAL) {
            throw;
        }
        throw Error(source::sysfs_errno(view, device_at(view, place), in_hw_counters(place, place.name)),
                    error.what());
    }
}

std::string optional_counter_state(View& view, const Place& place) {
    for (const CounterSlot& slot : slots(view, place, Keep::ttl)) {
        if (slot.name == place.name && slot.enabled) {
            return text::number(*slot.enabled);
        }
    }
    throw Error(ENOENT, "the port has no such optional counter");
}

}  // namespace

Entry counters_directory() {
    return named("counters",
                 directory({
                     from_sysfs(),
                     family(permanent_counters, value(hardware_counter), Lifetime::structural),
                     dispensable(family(enabled_counters, value(hardware_counter), Lifetime::none)),
                 }));
}

Entry hw_counters_directory() {
    return named(
        "hw_counters",
        directory({family(permanent_counters, value(hardware_counter_with_sysfs_errno), Lifetime::structural),
                   from_sysfs()}),
        [](View& view, const Place& place) {
            return sysfs_hw_counters(view, place) != nullptr || !permanent_counters(view, place).empty();
        });
}

Entry optional_counters_directory() {
    return named("optional_counters",
                 directory({family(optional_counters,
                                   writable(value(optional_counter_state), control::switch_optional_counter),
                                   Lifetime::structural)}),
                 [](View& view, const Place& place) { return !optional_counters(view, place).empty(); });
}

}  // namespace rdmafs::tree
