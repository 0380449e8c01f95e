#include "fs/host/demo/surroundings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmafs::sim {
namespace {

struct Function {
    std::string path;  // of bus, device and function numbers, from the root port down
    const char* kind;
    const char* vendor;
    const char* speed;
    unsigned width;
    unsigned max_width = width;
};

constexpr const char* bridge_class = "0x060400";

std::string add_function(MemoryTree& sysfs, const Function& function, unsigned numa_node,
                         unsigned domain = 0) {
    constexpr std::size_t step = sizeof "00:00.0";
    std::string directory = fmt::format("devices/pci{:04x}:{}", domain, function.path.substr(0, 2));
    for (std::size_t at = 0; at < function.path.size(); at += step) {
        directory += fmt::format("/{:04x}:{}", domain, function.path.substr(at, step - 1));
    }
    sysfs.add_link(join_path("bus/pci/devices", last_component(directory)), "../../../" + directory);
    const auto add = [&](const char* name, const std::string& line) {
        sysfs.add_line(join_path(directory, name), line);
    };
    add("class", function.kind);
    add("vendor", function.vendor);
    add("numa_node", std::to_string(numa_node));
    add("local_cpulist", numa_node == 0 ? "0-15" : "16-31");
    add("current_link_speed", fmt::format("{} GT/s PCIe", function.speed));
    add("max_link_speed", fmt::format("{} GT/s PCIe", function.speed));
    add("current_link_width", std::to_string(function.width));
    add("max_link_width", std::to_string(function.max_width));
    return directory;
}

const char* driver_of(const rdmafs::Device& device) {
    if (device.protocol == "ib") {
        return "ib_mthca";
    }
    return device.protocol == "iw" ? "ice" : "mlx5_core";
}

}  // namespace

// The RoCE adapter shares a switch with a GPU, and that switch's uplink has trained narrow.
void add_surroundings(MemoryTree& sysfs) {
    for (const Function& function : std::initializer_list<Function>{
             {"00:1c.0", bridge_class, "0x8086", "5.0", 1},
             {"00:1c.0/02:00.0", "0x030000", "0x1a03", "5.0", 1},
             {"17:00.0", bridge_class, "0x8086", "2.5", 8},
             {"36:00.0", bridge_class, "0x8086", "16.0", 4, 16},
             {"36:00.0/37:00.0", bridge_class, "0x1000", "16.0", 4, 16},
             {"36:00.0/37:00.0/38:00.0", bridge_class, "0x1000", "16.0", 16},
             {"36:00.0/37:00.0/38:00.0/39:00.0", "0x030200", "0x10de", "16.0", 16},
             {"36:00.0/37:00.0/38:08.0", bridge_class, "0x1000", "16.0", 16},
         }) {
        add_function(sysfs, function, 0);
    }
    for (const Function& function : std::initializer_list<Function>{
             {"5d:00.0", bridge_class, "0x8086", "16.0", 16},
             {"5d:02.0", bridge_class, "0x8086", "16.0", 16},
             {"5d:02.0/5f:00.0", "0x030200", "0x10de", "16.0", 16},
         }) {
        add_function(sysfs, function, 1);
    }
    sysfs.add_line("class/infiniband_mad/abi_version", "5");
    sysfs.add_line("class/infiniband_verbs/abi_version", "6");
    sysfs.add_line("class/net/eth0/mtu", "9000");
    sysfs.add_line("class/net/eth0/carrier_down_count", "1");
    sysfs.add_line("class/net/eth1/mtu", "1500");
    sysfs.add_line("class/net/eth1/carrier_down_count", "1");
}

std::string add_function_of(MemoryTree& sysfs, const rdmafs::Device& device) {
    const std::array<Function, 4> slots{{
        {"17:00.0/18:00.0", "0x0c0600", "0x15b3", "2.5", 8},
        {"36:00.0/37:00.0/38:08.0/3b:00.0", "0x020000", "0x15b3", "16.0", 16},
        {"5d:00.0/5e:00.0", "0x020000", "0x8086", "16.0", 16},
        {"80:00.0/81:00.0", "0x0c0600", "0x15b3", "2.5", 8},
    }};
    // Any further device has the last slot, in a PCI domain of its own.
    const std::uint32_t index = raw(device.index);
    const std::uint32_t slot = std::min(index, 3U);
    std::string directory = add_function(sysfs, slots.at(slot), slot / 2, index - slot);
    const std::string driver = join_path("bus/pci/drivers", driver_of(device));
    sysfs.add_link(directory + "/driver", relative_link(directory, driver));
    sysfs.add_line(driver + "/uevent", "");
    return directory;
}

void add_related_classes(MemoryTree& sysfs, const Device& device, const std::vector<Interface>& interfaces,
                         const std::string& function) {
    const std::uint32_t index = raw(device.attributes.index);
    const auto add_member = [&](const std::string& directory, const char* file, const std::string& line) {
        sysfs.add_link(directory + "/device", relative_link(directory, function));
        sysfs.add_line(join_path(directory, file), line);
    };
    add_member(fmt::format("class/infiniband_verbs/uverbs{}", index), "ibdev", device.attributes.name);
    // Scripts pair a device with its interfaces by this file.
    sysfs.add_line(function + "/resource",
                   fmt::format("{0:#010x}00000000 {0:#010x}01ffffff 0x000000000014220c", index + 1));
    for (std::uint32_t at = 0; at < device.ports.size(); ++at) {
        const rdmafs::Port& port = device.ports[at].attributes;
        const Guid guid{raw(device.attributes.node_guid.value_or(Guid{})) + at + 1};
        for (const Interface& interface : interfaces) {
            if (interface.index == port.netdev_index || interface.port_guid == guid) {
                const std::string directory = "class/net/" + interface.name;
                add_member(directory, "dev_port", std::to_string(at));
                sysfs.add_line(directory + "/dev_id", fmt::format("{:#x}", at));
                sysfs.add_line(directory + "/carrier", port.state == PortState::active ? "1" : "0");
            }
        }
    }
}

EthernetState demo_ethernet(const std::string& interface) {
    if (interface == "eth0") {
        return {{0b1000, FlowControl::Pause{}},
                "mlx5_core",
                {{"rx_prio3_pause", 18240},
                 {"tx_prio3_pause", 952113},
                 {"rx_discards_phy", 0},
                 {"rx_crc_errors_phy", 0}}};
    }
    return {{0, FlowControl::Pause{true, true}},
            "ice",
            {{"link_xoff_rx.nic", 0},
             {"link_xoff_tx.nic", 12},
             {"rx_dropped.nic", 37},
             {"rx_crc_errors.nic", 0}}};
}

// The RoCE adapter has an optical module, and the iWARP adapter a copper cable.
Cable demo_cable(const std::string& interface) {
    Cable cable{interface};
    if (interface == "eth0") {
        cable.fec = "RS";
        cable.counters = {{fec_uncorrected_blocks, 0}, {fec_corrected_bits, 0}};
        cable.module = {"SIMULATED",
                        "QSFP-SR4",
                        "SIM0001",
                        {{11904}, {{20480, -2560, 17920, 0}}},
                        {{32900}, {{36300, 29700, 34650, 31350}}},
                        {{8128, 7762, 6310, 7943}, {{34674, 468, 17378, 933}}},
                        {{8511, 8710, 8318, 8913}, {{34674, 724, 17378, 1445}}}};
    } else if (interface == "eth1") {
        cable.fec = "off";
        cable.module = {"SIMULATED", "QSFP-CR4", "SIM0002"};
    }
    return cable;
}

}  // namespace rdmafs::sim
