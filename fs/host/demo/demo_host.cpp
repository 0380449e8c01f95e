#include <fmt/format.h>

#include "formatters/addresses.hpp"
#include "formatters/parse.hpp"
#include "formatters/values.hpp"
#include "fs/host/demo/demo.hpp"
#include "fs/host/demo/surroundings.hpp"
#include "fs/host/host.hpp"
#include "fs/host/memory_tree.hpp"
#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

// The sysfs and /proc that go with a simulated kernel. What netlink supplies is left to netlink.
// Every file can be read, so that ibstat and `cp -r` succeed.
namespace rdmafs {
namespace {

std::string accept_lifespan(std::string_view written) {
    constexpr std::uint64_t max_milliseconds = 10000;
    const auto milliseconds = text::parse_number(written);
    if (!milliseconds || *milliseconds > max_milliseconds) {
        throw Error::system(EINVAL, "lifespan");
    }
    return text::number(*milliseconds);
}

std::string accept_description(std::string_view written) {
    constexpr std::size_t max_length = 64;
    return text::line(std::string(written.substr(0, max_length)));
}

class PortFiles {
public:
    PortFiles(MemoryTree& sysfs, std::shared_ptr<sim::Kernel> kernel, const sim::Device& device,
              std::uint32_t number, const std::string& device_directory)
        : sysfs_(sysfs),
          kernel_(std::move(kernel)),
          device_(device.attributes),
          port_(device.ports.at(number - 1)),
          number_(number),
          directory_(fmt::format("{}/ports/{}/", device_directory, number)) {}

    void add() {
        const bool infiniband = device_.protocol == "ib";
        sysfs_.add_line(directory_ + "link_layer", infiniband ? "InfiniBand" : "Ethernet");
        sysfs_.add_line(directory_ + "sm_sl", "0");
        sysfs_.add_line(directory_ + "pkeys/0", "0xffff");
        const char* rate = infiniband ? "20 Gb/sec (4X DDR)" : "100 Gb/sec (4X EDR)";
        sysfs_.add_line(directory_ + "rate", up() ? rate : "10 Gb/sec (4X SDR)");
        if (!infiniband) {
            sysfs_.add_line(directory_ + "lid", "0x0");
            sysfs_.add_line(directory_ + "sm_lid", "0x0");
            sysfs_.add_line(directory_ + "lid_mask_count", "0");
            sysfs_.add_line(directory_ + "cap_mask", "0x04010000");
        }
        add_gids();
        add_hardware_counters();
        if (device_.protocol != "iw") {
            add_pma_counters();
        }
    }

private:
    [[nodiscard]] bool up() const { return port_.attributes.state == PortState::active; }

    void add_gid(unsigned index, const std::string& gid, const char* type,
                 const std::optional<std::string>& netdev) {
        sysfs_.add_line(fmt::format("{}gids/{}", directory_, index), gid);
        sysfs_.add_line(fmt::format("{}gid_attrs/types/{}", directory_, index), type);
        if (netdev) {
            sysfs_.add_line(fmt::format("{}gid_attrs/ndevs/{}", directory_, index), *netdev);
        }
    }

    void add_gids() {
        const std::uint64_t node_guid = raw(device_.node_guid.value_or(Guid{}));
        if (device_.protocol == "ib") {
            add_gid(0, "fe80:0000:0000:0000:" + text::guid(Guid{node_guid + number_}), "IB/RoCE v1",
                    std::nullopt);
            return;
        }
        if (device_.protocol == "iw") {
            add_gid(0, "6cfe:543d:8a10:0000:0000:0000:0000:0000", "IB/RoCE v1", std::nullopt);
            return;
        }
        unsigned index = 0;
        const auto add_both_versions = [&](const std::string& gid) {
            add_gid(index++, gid, "IB/RoCE v1", port_.attributes.netdev);
            add_gid(index++, gid, "RoCE v2", port_.attributes.netdev);
        };
        add_both_versions("fe80:0000:0000:0000:" + text::guid(Guid{node_guid}));
        for (const Interface& interface : kernel_->interfaces) {
            for (const AddressBytes& address : interface.addresses) {
                if (interface.index == port_.attributes.netdev_index) {
                    add_both_versions(text::gid(address));
                }
            }
        }
    }

    void add_counter(const std::string& subdirectory, const sim::Statistic& statistic) {
        sysfs_.add(directory_ + subdirectory + statistic.name,
                   [statistic, kernel = kernel_] { return text::number(kernel->read(statistic)); });
    }

    void add_hardware_counters() {
        for (const sim::Statistic& statistic : port_.statistics) {
            if (!statistic.enabled && is_nameable(statistic.name)) {
                add_counter("hw_counters/", statistic);
            }
        }
        if (!port_.statistics.empty()) {
            sysfs_.add_writable(directory_ + "hw_counters/lifespan", "10\n", accept_lifespan);
        }
    }

    // The port that is down has a bad cable, which has flapped until the counter stopped.
    void add_pma_counters() {
        const double words_per_second = device_.protocol == "ib" ? 3.1e8 : 2.4e9;
        const auto moving = [this](const char* name, double per_second) {
            return sim::Statistic{name, static_cast<std::uint64_t>(per_second * (up() ? 3600 : 60)),
                                  up() ? per_second : 0};
        };
        for (const sim::Statistic& statistic : {
                 moving("port_rcv_data", words_per_second),
                 moving("port_xmit_data", words_per_second * 0.9),
                 moving("port_rcv_packets", words_per_second / 1000),
                 moving("port_xmit_packets", words_per_second * 0.9 / 1000),
                 moving("port_xmit_wait", 120),
                 sim::Statistic{"link_downed", up() ? 0U : 255U},
                 sim::Statistic{"symbol_error", up() ? 0U : 4711U},
                 sim::Statistic{"link_error_recovery"},
                 sim::Statistic{"port_rcv_errors"},
                 sim::Statistic{"port_xmit_discards"},
             }) {
            add_counter("counters/", statistic);
        }
    }

    MemoryTree& sysfs_;
    std::shared_ptr<sim::Kernel> kernel_;
    const Device& device_;
    const sim::Port& port_;
    std::uint32_t number_;
    std::string directory_;
};

std::shared_ptr<MemoryTree> demo_sysfs(const std::shared_ptr<sim::Kernel>& kernel) {
    auto sysfs = std::make_shared<MemoryTree>();
    sim::add_surroundings(*sysfs);
    for (const sim::Device& device : kernel->devices) {
        const std::string& name = device.attributes.name;
        if (!is_nameable(name)) {
            continue;
        }
        const std::string function = sim::add_function_of(*sysfs, device.attributes);
        const std::string directory = fmt::format("{}/infiniband/{}", function, name);
        sysfs->add_link(join_path(infiniband_class, name), "../../" + directory);
        sysfs->add_link(directory + "/device", join_path("../../..", last_component(function)));
        sysfs->add_line(directory + "/board_id", "SIMULATED");
        sysfs->add_line(directory + "/hca_type", "simulated");
        sysfs->add_writable(directory + "/node_desc", "demo " + name + '\n', accept_description);
        for (std::uint32_t number = 1; number <= device.ports.size(); ++number) {
            PortFiles(*sysfs, kernel, device, number, directory).add();
        }
        sim::add_related_classes(*sysfs, device, kernel->interfaces, function);
    }
    return sysfs;
}

constexpr const char* demo_job = "/system.slice/slurmstepd.scope/job_8841";

std::shared_ptr<MemoryTree> demo_proc() {
    auto proc = std::make_shared<MemoryTree>();
    const auto add = [&](ThreadId thread, ThreadId leader, const char* name, const char* cgroup) {
        const bool trains = leader == sim::demo_trainer;
        proc->add_line(fmt::format("{}/status", raw(thread)),
                       fmt::format("Name:\t{}\nTgid:\t{}\nUid:\t{}\nVmPin:\t{} kB", name, raw(leader),
                                   trains ? 1001 : 1000, trains ? 8388608 : 4));
        proc->add_line(fmt::format("{}/limits", raw(thread)),
                       fmt::format("Max locked memory {}", trains ? "9663676416" : "unlimited"));
        proc->add_line(fmt::format("{}/comm", raw(thread)), name);
        proc->add_line(fmt::format("{}/cgroup", raw(thread)), fmt::format("0::{}", cgroup));
    };
    add(sim::demo_rping, sim::demo_rping, "rping", "/user.slice");
    add(sim::demo_trainer, sim::demo_trainer, "train", demo_job);
    add(sim::demo_trainer_thread, sim::demo_trainer, "net-proxy", demo_job);
    proc->add_line("self/mounts", "proc /proc proc rw 0 0");
    return proc;
}

std::shared_ptr<MemoryTree> demo_cgroups() {
    auto sysfs = std::make_shared<MemoryTree>();
    const std::string job = std::string("fs/cgroup") + demo_job;
    sysfs->add_line("fs/cgroup/cgroup.controllers", "rdma");
    sysfs->add_line("fs/cgroup/user.slice/cgroup.procs", std::to_string(raw(sim::demo_rping)));
    sysfs->add_line(job + "/rdma.current", "mlx5_0 hca_handle=1 hca_object=6");
    sysfs->add_line(job + "/rdma.max", "mlx5_0 hca_handle=max hca_object=2000");
    sysfs->add_line(job + "/rdma.peak", "mlx5_0 hca_handle=1 hca_object=9");
    sysfs->add_line(
        job + "/rdma.events",
        "mlx5_0 hca_handle.max=0 hca_handle.alloc_fail=0 hca_object.max=0 hca_object.alloc_fail=0");
    return sysfs;
}

std::vector<Event> demo_events(const sim::Kernel& kernel) {
    using std::chrono::minutes;
    const auto now = std::chrono::system_clock::now();
    std::vector<Event> events = list_of(kernel.devices, [&](const sim::Device& device) {
        return Event{now - minutes(60), device.attributes.name, std::nullopt, Event::Kind::added};
    });
    events.push_back({now - minutes(42), "mthca0", PortNumber{2}, Event::Kind::flap, "link_downed:251->254"});
    events.push_back({now - minutes(41), "mthca0", PortNumber{2}, Event::Kind::state, "ACTIVE->DOWN"});
    return events;
}

}  // namespace

Host demo_host(const std::shared_ptr<sim::Kernel>& kernel) {
    return {
        .description = "demo: a simulated host, not this machine",
        .rdma = sim::connector(kernel),
        .interfaces = [kernel] { return kernel->interfaces; },
        .ethernet = [](const std::string& interface,
                       const std::function<void()>&) { return sim::demo_ethernet(interface); },
        .cable = [](const std::string& interface,
                    const std::function<void()>&) { return sim::demo_cable(interface); },
        .pci_config = [](const std::string&, std::uint32_t) { return 0U; },  // a switch without capabilities
        .sysfs = demo_sysfs(kernel),
        .proc = demo_proc(),
        .cgroups = demo_cgroups(),
        .past_events = demo_events(*kernel)};
}

Host demo_host() {
    Host host = demo_host(sim::demo_kernel());
    host.has_made_up_day = true;
    return host;
}

}  // namespace rdmafs
