#include "fs/collect/counters.hpp"

#include "formatters/values.hpp"
#include "fs/tree/asking.hpp"
#include "fs/tree/controls.hpp"
#include "fs/tree/layout.hpp"

// A port's counters/, hw_counters/ and optional_counters/. Listing them reads no counter.
namespace rdmafs::tree {
namespace {

std::string in_hw_counters(const Location& location, std::string_view name) {
    return port_path(location.port, join_path("hw_counters", name));
}

const std::optional<std::vector<SysfsEntry>>& sysfs_hw_counters(Request& request, const Location& location) {
    return ask::sysfs_directory(request, &device_at(request, location), in_hw_counters(location, ""));
}

std::span<const OfferedCounter> offered(Request& request, const Location& location, Reuse reuse) {
    const Device& device = device_at(request, location);
    if (!ask::features(request).statistics) {
        return {};
    }
    return reuse == Reuse::long_term
               ? request.ask(query::OfferedCounters<Reuse::long_term>{device, location.port})
               : request.ask(query::OfferedCounters<Reuse::ttl>{device, location.port});
}

std::vector<Member> members_among(std::span<const OfferedCounter> offered,
                                  bool (*is_member)(const OfferedCounter&)) {
    std::vector<Member> members;
    for (const OfferedCounter& each : offered) {
        if (is_member(each)) {
            members.push_back({each.name});
        }
    }
    return members;
}

// Sysfs is asked first because it answers even while the driver is stuck. In another network
// namespace it has no counters; and if the kernel cannot name them either, they have to be read.
std::vector<Member> permanent_counters(Request& request, const Location& location) {
    if (const auto& files = sysfs_hw_counters(request, location)) {
        std::vector<Member> members;
        for (const SysfsEntry& file : *files) {
            if (file.type == FileInfo::Type::file && file.name != lifespan_file) {
                members.push_back({.name = file.name, .permissions = file.permissions});
            }
        }
        return members;
    }
    if (const auto all = offered(request, location, Reuse::long_term); !all.empty()) {
        return members_among(all, [](const OfferedCounter& each) { return !each.enabled; });
    }
    const auto& counters = ask::netlink_counters(request, device_at(request, location), location.port);
    return counters ? list_of(*counters, [](const Counter& each) { return Member{each.name}; })
                    : std::vector<Member>();
}

std::vector<Member> optional_counters(Request& request, const Location& location) {
    return members_among(offered(request, location, Reuse::long_term),
                         [](const OfferedCounter& each) { return each.enabled.has_value(); });
}

std::vector<Member> enabled_counters(Request& request, const Location& location) {
    if (optional_counters(request, location).empty()) {
        return {};
    }
    return members_among(offered(request, location, Reuse::ttl),
                         [](const OfferedCounter& each) { return each.enabled == Switch::on; });
}

// One netlink answer serves all of a port's counters.
std::string hardware_counter(Request& request, const Location& location) {
    const Device& device = device_at(request, location);
    const auto& counters = ask::netlink_counters(request, device, location.port);
    if (const auto count = counters ? value_of(*counters, location.name) : std::nullopt) {
        return text::number(*count);
    }
    return ask::sysfs_file(request, &device, in_hw_counters(location, location.name));
}

// In counters/ a driver's failure is EINVAL, like that of the files around it: node_exporter gives up on EIO.
std::string hardware_counter_among_others(Request& request, const Location& location) {
    try {
        return hardware_counter(request, location);
    } catch (const Error& error) {
        throw error.is_removal() || error.code() == ETIMEDOUT ? error : Error(EINVAL, error.what());
    }
}

std::string optional_counter_state(Request& request, const Location& location) {
    for (const OfferedCounter& each : offered(request, location, Reuse::ttl)) {
        if (each.name == location.name && each.enabled) {
            return text::number(*each.enabled);
        }
    }
    throw Error(ENOENT, "the port has no such optional counter");
}

}  // namespace

Children counters_directory() {
    return named(
        "counters",
        directory({
            from_sysfs,
            family(permanent_counters, value(hardware_counter_among_others), Lifetime::structural),
            dispensable(family(enabled_counters, value(hardware_counter_among_others), Lifetime::none)),
        }));
}

Children hw_counters_directory() {
    return named(
        "hw_counters",
        directory({family(permanent_counters, value(hardware_counter), Lifetime::structural), from_sysfs}),
        [](Request& request, const Location& location) {
            return sysfs_hw_counters(request, location) || !permanent_counters(request, location).empty();
        });
}

Children optional_counters_directory() {
    return named("optional_counters",
                 directory({family(optional_counters,
                                   writable(value(optional_counter_state), control::switch_optional_counter),
                                   Lifetime::structural)}),
                 [](Request& request, const Location& location) {
                     return !optional_counters(request, location).empty();
                 });
}

}  // namespace rdmafs::tree
