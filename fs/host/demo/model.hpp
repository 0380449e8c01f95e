#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "netlink/devices.hpp"
#include "netlink/frmr_pools.hpp"
#include "netlink/interfaces.hpp"
#include "netlink/message.hpp"
#include "netlink/statistics.hpp"

// The state of a simulated kernel, behind --demo and most tests.
namespace rdmafs::sim {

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
    Counters maxima;
    std::vector<FrmrPool> frmr_pools;

    void add(netlink::Attr table, Object object);
    void add(const Qp& qp);
    void add(const CmId& id);
    void remove(netlink::Attr table, std::uint32_t id);
    [[nodiscard]] const Object* find(netlink::Attr table, std::uint32_t id) const;
};

struct Kernel {
    std::vector<Device> devices;
    std::vector<Interface> interfaces;
    std::chrono::steady_clock::time_point booted = std::chrono::steady_clock::now();

    std::mutex mutex;  // guards `devices`

    [[nodiscard]] std::uint64_t read(const Statistic& statistic) const;
    Device* find(DeviceIndex index);
};

void put_owner(netlink::Message& message, const Owner& owner);
void put_counters(netlink::Message& message, const Counters& counters);
void put_fields(netlink::Message& message, const Qp& qp);
void put_fields(netlink::Message& message, const CmId& id);

}  // namespace rdmafs::sim
