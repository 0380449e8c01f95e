#include "fs/collect/physical.hpp"

#include <fmt/format.h>

#include "fs/collect/gathering.hpp"
#include "fs/collect/identity.hpp"
#include "fs/drivers/physical.hpp"
#include "fs/model/cables.hpp"

namespace rdmafs {
namespace {

bool is_on_a_card(const DeviceSample& device) {
    const Identity& identity = device.identity.or_empty();
    return device.role == Role::pf && identity.function_directory && identity.pci_address;
}

// A partition's interface has no statistics of the hardware.
std::optional<std::string> parent_interface(HostAccess& host, const DeviceKey& device, PortNumber port) {
    for (const auto& [its_port, name] : query::interfaces_of_function(host, device)) {
        if (its_port == port && !host.sysfs().try_read("class/net/" + name + "/parent")) {
            return name;
        }
    }
    return std::nullopt;
}

std::optional<std::int64_t> millidegrees_in(const FileTree& sysfs, const std::string& path) {
    const auto value = text::whole<std::int32_t>(sysfs.try_word(path).value_or(""));
    // Drivers give 0 for a sensor or a limit that is not there, and mlx5 shows frost as some 8000 degrees.
    constexpr std::int32_t beyond_any_chip = 1'000'000;
    return value != 0 && value < beyond_any_chip ? value : std::nullopt;
}

// The last line of the file is the total, as in "TOTAL_ERR_COR 2".
std::optional<std::uint64_t> aer_total(const FileTree& sysfs, const std::string& path) {
    const std::string lines = sysfs.try_word(path).value_or("");
    const std::size_t total = lines.rfind("TOTAL_ERR_");
    return total == std::string::npos ? std::nullopt
                                      : text::parse_number(lines.substr(lines.find(' ', total) + 1));
}

}  // namespace

Cable query::PortCable::run(HostAccess& host) const {
    const auto name = interface.empty() ? parent_interface(host, adapter, port) : interface;
    if (!name) {
        return {};
    }
    const std::lock_guard lock(host.environment.network.in_use);
    Cable cable = host.environment.host.cable(*name, [&] { host.progress().note(); });
    std::erase_if(cable.counters,
                  [](const Counter& each) { return drivers::physical_counter(each.name) == nullptr; });
    return cable;
}

std::vector<Sensor> query::Sensors::run(HostAccess& host) const {
    constexpr std::string_view input = "_input";
    const FileTree& sysfs = host.sysfs();
    std::vector<Sensor> sensors;
    for (const FileInfo& chip : sysfs.try_list(function_directory + "/hwmon")) {
        const std::string directory = function_directory + "/hwmon/" + chip.name;
        for (const FileInfo& file : sysfs.try_list(directory)) {
            if (!file.name.starts_with("temp") || !file.name.ends_with(input)) {
                continue;
            }
            host.progress().note();
            const std::string channel = file.name.substr(0, file.name.size() - input.size());
            const std::string stem = join_path(directory, channel);
            if (const auto temperature = millidegrees_in(sysfs, join_path(directory, file.name))) {
                std::string label = sysfs.try_word(stem + "_label").value_or(channel);
                if (std::ranges::count(sensors, label, &Sensor::label) > 0) {
                    label += ':' + chip.name + ':' + channel;
                }
                sensors.push_back({label, *temperature, millidegrees_in(sysfs, stem + "_crit")});
            }
        }
    }
    return sensors;
}

FunctionState query::StateOfFunction::run(HostAccess& host) const {
    FunctionState state;
    for (std::string_view directory = function_directory; text::is_pci_address(last_component(directory));
         directory = parent_path(directory)) {
        for (const char* kind : {"fatal", "nonfatal", "correctable"}) {
            const auto total = aer_total(host.sysfs(), fmt::format("{}/aer_dev_{}", directory, kind));
            if (!total) {
                break;
            }
            state.pcie_errors.push_back({fmt::format("aer_{}@{}", kind, last_component(directory)), *total});
        }
    }
    // A saved tree seldom has these nodes.
    if (has_driver && host.environment.host.is_this_machine) {
        state.has_verbs = !host.files_in(function_directory + "/infiniband_verbs").empty();
    }
    return state;
}

void Gathering::fetch_function(DeviceSample& device) {
    if (is_on_a_card(device) && needs(Part::soundness | Part::errors | Part::physical)) {
        const Identity& identity = *device.identity;
        fetch(device.function, nullptr,
              query::StateOfFunction{identity.function_directory.value_or(""),
                                     identity.bound_driver.has_value()});
    }
}

// All of it is asked side by side, so that what stalls uses up no time of the rest.
void Gathering::fetch_physical() {
    const auto ask = [this]<class Query>(Got<typename Query::Answer>& into, const Query& query) {
        if (needs(Part::physical_afresh)) {
            fetch(into, nullptr, query);
        } else {
            fetch(into, nullptr, query::Lately<Query>{query});
        }
    };
    const std::set<std::string> with_ports = model::interfaces_with_ports(*sample_);
    for (DeviceSample& device : sample_->devices) {
        if (is_on_a_card(device)) {
            ask(device.sensors, query::Sensors{device.identity->function_directory.value_or("")});
            ask(device.reporters, query::Reporters{device.identity->pci_address.value_or("")});
        }
        for (PortSample& port : device.ports) {
            for (const std::string& interface : model::cabled_interfaces(device, port, with_ports)) {
                const Then ask_for_cable = [=, &device, &port] {
                    ask(port.cables[interface], query::PortCable{device.device, port.number, interface});
                };
                // While a cable is read, others are given the last list of interfaces, so that must be new.
                engine_.host.rdma ? with_interfaces(ask_for_cable) : ask_for_cable();
            }
        }
    }
}

}  // namespace rdmafs
