#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "formatters/owners.hpp"
#include "formatters/rows/cables.hpp"
#include "formatters/rows/ethernet.hpp"
#include "formatters/rows/links.hpp"
#include "formatters/rows/pci.hpp"
#include "formatters/rows/topology.hpp"
#include "formatters/rows/usage.hpp"
#include "fs/drivers/drivers.hpp"
#include "fs/sample/need.hpp"
#include "netlink/features.hpp"
#include "netlink/frmr_pools.hpp"
#include "netlink/interfaces.hpp"
#include "netlink/posix/clock.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/statistics.hpp"

// The state of a host at one time, as a plain value. Its parts are shared with the cache, and never change.
namespace rdmafs {

// Never asked for, a value, a failure, or a value and why it is not whole.
template <class T>
struct Got {
    std::shared_ptr<const T> value;
    std::shared_ptr<const Error> error;
    TimePoint taken;

    explicit operator bool() const { return value != nullptr; }
    const T& operator*() const { return *value; }
    const T* operator->() const { return value.get(); }
    [[nodiscard]] bool was_asked() const { return value || error; }
    [[nodiscard]] const T& or_empty() const {
        static const T empty{};
        return value ? *value : empty;
    }
};

template <class T>
Got<T> got(T value, TimePoint taken = {}) {
    return {std::make_shared<const T>(std::move(value)), nullptr, taken};
}

struct Moment {
    WallTime wall;
    TimePoint since_boot;

    // A pause between reading the two clocks would look like a step of one, and redate the history.
    template <std::invocable SteadyClock>
    static Moment now(const SteadyClock& steady_now) {
        constexpr std::chrono::milliseconds longest_pause{10};
        for (;;) {
            const TimePoint before = steady_now();
            const WallTime wall = std::chrono::system_clock::now();
            if (steady_now() - before < longest_pause) {
                return {wall, before};
            }
        }
    }
};

// What a device is, and where in the machine. Sysfs knows this without asking the hardware.
struct Identity {
    Role role = Role::pf;
    std::string driver;  // its name in the catalogue
    std::optional<std::string> bound_driver;
    std::optional<std::string> board;
    std::optional<std::string> pci_address;
    std::optional<std::string> function_directory;            // of that PCI function, from the root of sysfs
    std::optional<std::string> physical_function;             // of a virtual one, as a PCI address
    std::optional<std::string> lower_interface;               // of Soft-RoCE
    std::map<PortNumber, std::optional<std::string>> layers;  // of all its ports
    // These four stand in for what netlink did not tell.
    std::optional<std::string> firmware;
    std::optional<Guid> node_guid;
    std::optional<Guid> system_image_guid;
    std::optional<NodeType> node_type;
    bool may_manage_switches = false;  // its product data tell
    bool lost_its_ports = false;       // as after a firmware fault
    bool shows_counters = false;       // sysfs hides them from other network namespaces
    bool is_fixed = false;  // the kernel settles all this, and which files there are, at registration
};

struct Placement {
    std::optional<std::uint64_t> numa_node;
    PciePath path;
    std::optional<std::string> cpus;
    bool is_hidden = true;  // its path is, by a virtual machine or by what was left out of a saved tree
};

struct FunctionState {
    Counters pcie_errors;  // of each function on the way to the root, as in aer_fatal@0000:37:00.0
    std::optional<bool> has_verbs;
};

struct LinkState {
    Port attributes;
    std::optional<double> gigabits_per_second;
    std::optional<std::string> width;
    std::optional<std::string> speed;
    std::optional<Guid> guid;             // of an InfiniBand port
    std::vector<std::string> interfaces;  // that sysfs names, where netlink does not
    std::optional<PortInterface> interface;
    std::optional<bool> has_address;  // that a job could use; absent without any GID

    [[nodiscard]] std::span<const Carrier> carriers() const {
        return interface ? std::span(interface->carriers) : std::span<const Carrier>();
    }
};

struct Count {
    const drivers::KnownCounter* counter = nullptr;
    std::optional<std::uint64_t> value;  // absent too if the file failed, or held no number
    bool exists = true;                  // false if the hardware says that it has no such counter
    TimePoint taken;
};

// The counters of a port, the PMA's first, or those of a device as a whole.
struct Counts {
    std::string driver;
    std::vector<Count> all;
    bool has_pma_failed = false;
    bool has_driver_failed = false;

    [[nodiscard]] const Count* find(std::string_view name) const {
        const auto found =
            std::ranges::find_if(all, [&](const Count& each) { return each.counter->name == name; });
        return found == all.end() ? nullptr : &*found;
    }
};

struct PortSample {
    PortNumber number{};
    std::optional<Role> role;
    Got<LinkState> link;
    Got<Counts> counters;
    std::map<std::string, Got<std::optional<std::uint64_t>>>
        link_downs;  // the hardware's count, by interface
    Got<std::vector<GidEntry>> gids;
    Got<std::vector<std::uint16_t>> partition_keys;
    Got<CounterMode> mode;
    Got<std::vector<QpCounter>> qp_counters;
    std::map<std::string, Got<Cable>> cables;  // see model::cabled_interfaces()

    // Representors, and a management device's planes, repeat what the physical port counts.
    [[nodiscard]] bool counts() const { return role && role != Role::representor && role != Role::smi; }
};

struct ObjectLists {
    Got<std::vector<CmId>> cm_ids;
    Got<std::vector<Qp>> qps;
    Got<std::vector<Cq>> cqs;
    Got<std::vector<Mr>> mrs;
    Got<std::vector<Pd>> pds;
    Got<std::vector<Srq>> srqs;
    Got<std::vector<Context>> contexts;
    Got<std::vector<MrStatistics>> mr_statistics;

    // Those that call no driver first, so that they do not queue behind two that are stuck.
    using Kinds = KindList<Context, Pd, Cq, Mr, Srq, MrStatistics, CmId, Qp>;

    template <class Object>
    static auto& of(auto& tables) {
        constexpr std::tuple members{&ObjectLists::cm_ids,   &ObjectLists::qps,          &ObjectLists::cqs,
                                     &ObjectLists::mrs,      &ObjectLists::pds,          &ObjectLists::srqs,
                                     &ObjectLists::contexts, &ObjectLists::mr_statistics};
        return tables.*std::get<Got<std::vector<Object>> ObjectLists::*>(members);
    }
};

struct DeviceSample {
    Device device;
    Got<Identity> identity;
    std::optional<Role> role;
    bool has_planes = false;  // several uplinks, in switchdev mode
    Got<Placement> placement;
    std::vector<PortSample> ports;
    Got<Counts> counters;
    Got<Counters> summary;
    Got<Counters> maxima;
    Got<std::vector<FrmrPool>> frmr_pools;
    ObjectLists objects;
    std::shared_ptr<const Error> failure;  // the first among all its parts
    bool has_stalled = false;              // on anyone's query
    bool waits_for_network_lock = false;   // and is otherwise sound
    bool is_gone = false;                  // it was removed meanwhile
    Got<FunctionState> function;
    Got<std::vector<Sensor>> sensors;
    Got<std::vector<Reporter>> reporters;
};

struct Sample {
    Need need;
    TimePoint began;
    Moment time;            // when it was complete
    bool is_still = false;  // a saved tree is one moment however often it is read, unless it has changed
    Got<Features> features;
    std::shared_ptr<const Error> unlisted;  // why there is no list of devices
    std::vector<DeviceSample> devices;
    Got<SystemSettings> system;
    Got<std::vector<PciFunction>> pci;
    std::map<std::string, Got<ProductData>> card_data;  // by PCI address
    Got<std::vector<Interface>> interfaces;
    std::map<std::string, Got<PhysicalInterface>> ethernet;
    Got<Processes> owners;
    std::map<std::string, Got<DeviceCharges>> charges;  // by cgroup
    std::shared_ptr<const Error> failure;               // the first that belongs to no device
    Got<std::string> accept_file;
};

}  // namespace rdmafs
