#include "fs/collect/uplinks.hpp"

#include <fmt/format.h>

#include "fs/collect/identity.hpp"
#include "fs/collect/netlink.hpp"

namespace rdmafs::query {
namespace {

// The kernel names a switch's ports p0 for an uplink, and pf0, pf0vf3, pf0sf7 or c1pf0 for representors.
bool names_representor(const Interface& interface) {
    return interface.port_name && interface.port_name->find("pf") != std::string::npos;
}

bool names_uplink(const Interface& interface) {
    return interface.port_name && interface.port_name->starts_with('p') && !names_representor(interface);
}

class UplinkFinder {
public:
    UplinkFinder(HostAccess& host, const Uplinks& query) : host_(host), query_(query) {
        for (const auto& [port, layer] : query.identity->layers) {
            ports_.push_back(port);
        }
        if (query.interfaces) {
            interfaces_ = *query.interfaces;
        }
    }

    // Where no interface tells: an Ethernet adapter with real ports has two at most.
    bool is_switchdev() {
        std::set<std::string> own;
        for (const auto& [port, name] : interfaces_of_function(host_, query_.device)) {
            own.insert(name);
        }
        return count_among(own, names_representor) > 0 ||
               (count_among(own, names_uplink) < ports_.size() &&
                drivers::traits_of(drivers::named(query_.identity->driver)).has_representors &&
                (ports_.size() > 2 || has_representors_counters(ports_.front()) ||
                 has_representors_counters(ports_.back())));
    }

    // Each function's ports stand together, with its uplink at one end. Asking a port for its interface is a
    // firmware command, so the likely ends are asked first, and the rest only if those are no uplinks.
    std::set<PortNumber> find() {
        // Each function of a multi-plane card brings one, and a bond only one for all.
        const std::size_t wanted = 1 + count_among(interfaces_of_card(), [](const Interface& each) {
                                       return names_uplink(each) && !each.bond;
                                   });
        const std::size_t block = ports_.size() % wanted == 0 ? ports_.size() / wanted : ports_.size();
        std::vector<PortNumber> likely;
        std::vector<PortNumber> other_ends;
        for (std::size_t first = 0; first < ports_.size(); first += block) {
            likely.push_back(ports_[first]);
            other_ends.push_back(ports_[first + block - 1]);
        }
        if (has_representors_counters(ports_.front())) {
            std::swap(likely, other_ends);
        }
        std::set<PortNumber> found;
        for (const std::vector<PortNumber>& candidates : {likely, other_ends, ports_}) {
            for (const PortNumber port :
                 std::ranges::any_of(interfaces_, names_uplink) ? candidates : std::vector<PortNumber>()) {
                if ((found.size() < wanted || !host_.has_netlink()) &&
                    count_among({interface_of(port)}, names_uplink) > 0) {
                    found.insert(port);
                }
            }
        }
        return found.empty() ? std::set(likely.begin(), likely.end()) : found;
    }

private:
    template <class Test>
    [[nodiscard]] std::size_t count_among(const std::set<std::string>& names, const Test& test) const {
        return static_cast<std::size_t>(std::ranges::count_if(
            interfaces_, [&](const Interface& each) { return test(each) && names.contains(each.name); }));
    }

    bool has_representors_counters(PortNumber port) {
        return std::ranges::any_of(host_.files_in(query_.device, port_path(port, "hw_counters")),
                                   [](const FileInfo& file) { return file.name.starts_with("vport_"); });
    }

    std::string interface_of(PortNumber port) {
        const auto netdev = PortAttributes{query_.device, port}.recall(host_).value.netdev;
        return netdev ? *netdev : files_.word(port_path(port, "gid_attrs/ndevs/0")).value_or("");
    }

    // Of its functions that have no device of their own.
    std::set<std::string> interfaces_of_card() {
        constexpr int functions_of_a_card = 8;
        std::set<std::string> names;
        for (int number = 0; query_.identity->function_directory && number < functions_of_a_card; ++number) {
            const std::string function =
                fmt::format("{}.{}", card_at(*query_.identity->function_directory), number);
            for (const FileInfo& interface : host_.sysfs().list(function + "/infiniband")
                                                 ? std::vector<FileInfo>()
                                                 : host_.files_in(function + "/net")) {
                names.insert(interface.name);
            }
        }
        return names;
    }

    HostAccess& host_;
    const Uplinks& query_;
    DeviceFiles files_{host_, query_.device, ""};
    std::vector<PortNumber> ports_;
    std::span<const Interface> interfaces_;
};

}  // namespace

Uplinks::Answer Uplinks::run(HostAccess& host) const {
    UplinkFinder finder(host, *this);
    return finder.is_switchdev() ? finder.find() : Answer();
}

}  // namespace rdmafs::query
