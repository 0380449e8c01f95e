#include "fs/collect/identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/collect/counters.hpp"
#include "fs/host/pci_tree.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::query {
namespace {

using Files = std::vector<FileInfo>;

const FileInfo* find_file(const Files& files, std::string_view name) {
    const auto found = std::ranges::find(files, name, &FileInfo::name);
    return found == files.end() ? nullptr : &*found;
}

// The path as far as its last PCI address.
std::optional<std::string> up_to_function(std::string_view path) {
    while (!path.empty() && !text::is_pci_address(last_component(path))) {
        path = parent_path(path);
    }
    return path.empty() ? std::nullopt : std::optional<std::string>(path);
}

std::optional<std::string> last_pci_address(std::string_view path) {
    const auto function = up_to_function(path);
    return function ? std::optional<std::string>(last_component(*function)) : std::nullopt;
}

// A saved tree may have kept only a link, or only a copy of what it led to. A copy says it in `uevent`.
std::optional<std::string> uevent_value(HostAccess& host, const std::string& directory,
                                        std::string_view key) {
    const std::string uevent = host.sysfs().try_read(directory + "/uevent").value_or("");
    for (const std::string_view line : text::split(uevent, '\n')) {
        if (line.starts_with(key)) {
            return std::string(text::trimmed(line.substr(key.size())));
        }
    }
    return std::nullopt;
}

std::optional<std::string> linked_address(HostAccess& host, const std::string& directory,
                                          const FileInfo& link) {
    return link.type == FileInfo::Type::link
               ? last_pci_address(link.link_text)
               : uevent_value(host, join_path(directory, link.name), "PCI_SLOT_NAME=");
}

// Before Linux 4.20, IPoIB had its port in dev_id. A running kernel logs a complaint if that is read.
PortNumber port_of_netdev(HostAccess& host, const std::string& directory) {
    const auto number_in = [&](const char* file) {
        return host.sysfs().try_number(join_path(directory, file)).value_or(0);
    };
    const std::uint64_t index = number_in("dev_port");
    return PortNumber{
        static_cast<std::uint32_t>(index == 0 && !host.has_netlink() ? number_in("dev_id") : index) + 1};
}

// A sub-function's parent is an auxiliary device, below the PCI function.
void add_parent(HostAccess& host, const std::string& parent, Identity& identity) {
    const std::string function = up_to_function(parent).value_or(parent);
    const Files files = host.files_in(function);
    if (files.empty()) {
        return;
    }
    identity.function_directory = function;
    const FileInfo* driver = find_file(files, "driver");
    identity.bound_driver = driver != nullptr && driver->type == FileInfo::Type::link
                                ? std::string(last_component(driver->link_text))
                                : uevent_value(host, function, "DRIVER=");
    if (const FileInfo* physical = find_file(files, "physfn")) {
        identity.role = Role::vf;
        identity.physical_function = linked_address(host, function, *physical);
    }
    identity.may_manage_switches =
        identity.role == Role::pf && pci::may_manage_switches(host.sysfs(), function);
    if (last_component(parent).find(".sf.") != std::string_view::npos ||
        identity.bound_driver.value_or("").ends_with(".sf") ||
        (function == parent ? find_file(files, "sfnum") != nullptr
                            : host.sysfs().try_read(parent + "/sfnum").has_value())) {
        identity.role = Role::sf;
    }
}

void add_driver(HostAccess& host, const std::string& directory, Identity& identity) {
    const Files ports = host.files_in(directory + "/ports");
    const std::string first_port = directory + "/ports/" + (ports.empty() ? "1" : ports.front().name);
    Files counters = host.files_in(first_port + "/hw_counters");
    std::ranges::move(host.files_in(directory + "/hw_counters"), std::back_inserter(counters));
    std::vector<std::string_view> names;
    for (const FileInfo& counter : counters) {
        if (counter.name != lifespan_file) {
            names.push_back(counter.name);
        }
    }
    const std::string description =
        names.empty() ? host.sysfs().try_word(directory + "/node_desc").value_or("") : "";
    identity.driver = drivers::traits_of(drivers::find(identity.bound_driver, names, description)).name;
    identity.shows_counters = !counters.empty() || host.sysfs().list(first_port + "/counters");
    identity.lost_its_ports = ports.empty();
}

Identity read_identity(HostAccess& host, const std::string& directory) {
    Identity identity{.pci_address = last_pci_address(directory)};
    const Files files = host.files_in(directory);
    const FileInfo* link = find_file(files, "device");
    if (link != nullptr && !identity.pci_address) {
        identity.pci_address = linked_address(host, directory, *link);
    }
    if (const auto parent = link != nullptr ? host.sysfs().follow(directory + "/device") : std::nullopt) {
        add_parent(host, *parent, identity);
    }
    if (link != nullptr && last_component(link->link_text).find(".sf.") != std::string_view::npos) {
        identity.role = Role::sf;
    }
    add_driver(host, directory, identity);
    identity.lost_its_ports &= !files.empty();  // a device with a slash in its name has no sysfs at all
    identity.board = host.sysfs().try_word(directory + "/board_id");
    identity.lower_interface = host.sysfs().try_word(directory + "/parent");
    if (drivers::traits_of(drivers::named(identity.driver)).software || identity.lower_interface ||
        directory.starts_with("devices/virtual/")) {
        identity.role = Role::software;
        identity.bound_driver.reset();  // older kernels show that of the Ethernet adapter below
    }
    // Netlink can list a device before its sysfs is whole, the interface below can be renamed, and a read
    // can fail.
    identity.is_fixed = host.environment.host.has_uevents() && identity.shows_counters &&
                        !identity.lost_its_ports && find_file(files, "parent") == nullptr &&
                        (identity.board || find_file(files, "board_id") == nullptr);
    return identity;
}

void add_attributes(HostAccess& host, const DeviceIdentity& query, const std::string& directory,
                    Identity& identity) {
    DeviceFiles files(host, query.device, "");
    for (const PortNumber port :
         query.ports ? *query.ports : ports_among(host.files_in(directory + "/ports"))) {
        std::optional<std::string>& layer = identity.layers[port];
        host.attempt([&] { layer = files.word(port_path(port, "link_layer")); });
        identity.is_fixed &= layer.has_value();
    }
    host.attempt([&] {
        identity.firmware = query.lacks_firmware ? files.word("fw_ver") : std::nullopt;
        if (!host.has_netlink()) {
            identity.node_guid = text::parse_guid(files.word("node_guid").value_or(""));
            identity.system_image_guid = text::parse_guid(files.word("sys_image_guid").value_or(""));
            const auto type = text::parse_numbered(files.word("node_type").value_or(""));
            identity.node_type = type ? std::optional(NodeType{*type}) : std::nullopt;
        }
    });
    // Sysfs does not mark a management device, so a saved one is known by the name that its makers give it.
    identity.role = !host.has_netlink() && query.device.name.starts_with("smi") ? Role::smi : identity.role;
}

}  // namespace

std::vector<PortNumber> ports_among(std::span<const FileInfo> files) {
    std::vector<PortNumber> numbers;
    for (const FileInfo& file : files) {
        const auto number = static_cast<std::uint32_t>(text::parse_number(file.name).value_or(0));
        if (file.type != FileInfo::Type::file && std::to_string(number) == file.name) {
            numbers.push_back(PortNumber{number});
        }
    }
    sort_by(numbers);
    return numbers;
}

Identity DeviceIdentity::run(HostAccess& host) const {
    return host.in_directory_of(device, [&](const std::string& directory) {
        Identity identity = read_identity(host, directory);
        add_attributes(host, *this, directory, identity);
        return identity;
    });
}

std::multimap<PortNumber, std::string> interfaces_of_function(HostAccess& host, const DeviceKey& device) {
    return host.in_directory_of(device, [&](const std::string& directory) {
        std::multimap<PortNumber, std::string> found;
        if (const auto parent = host.sysfs().follow(directory + "/device")) {
            for (const FileInfo& netdev : host.files_in(*parent + "/net")) {
                found.emplace(port_of_netdev(host, fmt::format("{}/net/{}", *parent, netdev.name)),
                              netdev.name);
            }
        }
        return found;
    });
}

}  // namespace rdmafs::query
