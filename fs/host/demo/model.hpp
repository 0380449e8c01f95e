#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "netlink/devices.hpp"
#include "netlink/interfaces.hpp"
#include "netlink/message.hpp"
#include "netlink/statistics.hpp"

// The state of a simulated kernel, behind --demo and most tests.
namespace rdmafs::sim {

// Which kernel to answer as. A saved sysfs tree knows its devices' names and nothing else.
enum class Release { saved_sysfs, v4_18, v5_4, v5_15, v6_12, future };

struct Statistic {
    std::string name;
    std::uint64_t base = 0;
    double per_second = 0;
    std::optional<Switch> enabled;  // optional counters only
};

struct Port {
    rdmafs::Port attributes;
    std::vector<Statistic> statistics;
    CounterMode mode;
};

// One row of a resource table. Rows in bulk share their `fill`.
struct Object {
    using Fill = std::function<void(netlink::Message&, std::uint32_t id)>;

    std::uint32_t id = 0;
    PortNumber port{};
    std::shared_ptr<const Fill> fill;
};

struct Device {
    rdmafs::Device attributes;
    std::vector<Port> ports;                               // from port 1
    std::map<netlink::Attr, std::vector<Object>> objects;  // by table, each in id order
    std::map<CounterId, QpCounter> qp_counters;
    bool binds_qps = false;

    void add(netlink::Attr table, Object object);
    void add(const Qp& qp);
    void add(const CmId& id);
    void remove(netlink::Attr table, std::uint32_t id);
    [[nodiscard]] const Object* find(netlink::Attr table, std::uint32_t id) const;
};

struct Kernel {
    Release release = Release::v6_12;
    std::vector<Device> devices;
    std::vector<Interface> interfaces;
    std::chrono::steady_clock::time_point booted = std::chrono::steady_clock::now();

    // Stands for the firmware, outside the lock: it may block, and false fails the counter query.
    std::function<bool(const std::string& device)> ask_firmware = [](const std::string&) { return true; };
    // Runs under the lock before each dump chunk and each send, where a real kernel lets others in.
    std::function<void(Kernel&)> meanwhile = [](Kernel&) {};

    std::mutex mutex;  // guards `devices`

    [[nodiscard]] std::uint64_t read(const Statistic& statistic) const;
    Device* find(DeviceIndex index);
};

void put_owner(netlink::Message& message, const Owner& owner);
void put_counters(netlink::Message& message, const Counters& counters);
void put_fields(netlink::Message& message, const Qp& qp);
void put_fields(netlink::Message& message, const CmId& id);

}  // namespace rdmafs::sim
