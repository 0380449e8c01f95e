#include "fs/host/demo/demo.hpp"

#include <arpa/inet.h>

namespace rdmafs::sim {
namespace {

using netlink::Attr;
using netlink::Message;

constexpr std::uint64_t device_capabilities = 0x00361c36;
constexpr std::uint64_t mebibyte = 1U << 20U;

Device adapter(std::uint32_t index, const char* name, const char* protocol, const char* firmware,
               std::uint64_t guid) {
    return {.attributes = {.index = DeviceIndex{index},
                           .name = name,
                           .capabilities = device_capabilities,
                           .firmware = firmware,
                           .node_guid = Guid{guid},
                           .system_image_guid = Guid{guid},
                           .node_type = std::string_view(protocol) == "iw" ? NodeType::rnic : NodeType::ca,
                           .adaptive_moderation = Switch::off,
                           .protocol = protocol,
                           .name_assign_type = NameAssignType{0}}};
}

Port infiniband_port(std::optional<std::uint32_t> lid, std::vector<Statistic> statistics) {
    return {.attributes = {.state = lid ? PortState::active : PortState::down,
                           .physical_state = lid ? PhysicalState::link_up : PhysicalState::polling,
                           .capabilities = 0x32a651e848,
                           .subnet_prefix = Guid{0xfe80000000000000},
                           .lid = lid.value_or(0),
                           .sm_lid = lid ? 1 : 0,
                           .lid_mask_count = 0},
            .statistics = std::move(statistics)};
}

Port ethernet_port(const Interface& interface, std::vector<Statistic> statistics) {
    return {.attributes = {.state = PortState::active,
                           .physical_state = PhysicalState::link_up,
                           .netdev = interface.name,
                           .netdev_index = interface.index},
            .statistics = std::move(statistics)};
}

// `load` scales the traffic, and `trouble` the retransmissions.
std::vector<Statistic> mellanox_statistics(double load, double trouble) {
    const auto moving = [](const char* name, double per_second) {
        constexpr double seconds_before_boot = 3600;
        return Statistic{name, static_cast<std::uint64_t>(per_second * seconds_before_boot), per_second};
    };
    return {moving("rx_write_requests", 91000 * load),
            moving("rx_read_requests", 4200 * load),
            {"out_of_buffer"},
            moving("out_of_sequence", trouble / 4),
            moving("local_ack_timeout_err", trouble),
            {.name = "cc_rx_ce_pkts", .per_second = 12 * load, .enabled = Switch::off},
            {.name = "cc_rx_cnp_pkts", .per_second = 3 * load, .enabled = Switch::off}};
}

void add_object(Device& device, Attr table, std::uint32_t id, const Owner& owner,
                std::function<void(Message&)> fields) {
    const auto fill = [owner, fields = std::move(fields)](Message& row, std::uint32_t) {
        fields(row);
        put_owner(row, owner);
    };
    device.add(table, {id, PortNumber{0}, std::make_shared<const Object::Fill>(fill)});
}

// A context with its PD, CQ and MR, all under the same id.
void add_verbs_user(Device& device, std::uint32_t id, ThreadId thread, std::uint64_t pinned) {
    const Owner owner{thread};
    add_object(device, Attr::res_ctx, id, owner, [](Message&) {});
    add_object(device, Attr::res_pd, id, owner,
               [id](Message& row) { row.put(Attr::res_usecnt, std::uint64_t{3}).put(Attr::res_ctxn, id); });
    add_object(device, Attr::res_cq, id, owner, [id](Message& row) {
        row.put(Attr::res_cqe, std::uint32_t{255}).put(Attr::res_usecnt, std::uint64_t{4});
        row.put(Attr::dev_dim, Switch::off).put(Attr::res_ctxn, id);
    });
    add_object(device, Attr::res_mr, id, owner, [id, pinned](Message& row) {
        row.put(Attr::res_rkey, std::uint32_t{0x5ec4e7}).put(Attr::res_mrlen, pinned).put(Attr::res_pdn, id);
        if (pinned > mebibyte) {  // the large regions are paged on demand
            row.nest(Attr::driver, [&] {
                row.put(Attr::driver_string, std::string("odp"))
                    .put(Attr::driver_string, std::string("explicit"));
            });
            put_counters(row, {{"page_faults", pinned / mebibyte}, {"page_invalidations", 0}});
        }
    });
}

void add_management_qps(Device& device) {
    const Owner core{.kernel_module = "ib_core"};
    add_object(device, Attr::res_pd, 0, core,
               [](Message& row) { row.put(Attr::res_usecnt, std::uint64_t{2}); });
    add_object(device, Attr::res_cq, 0, core, [](Message& row) {
        row.put(Attr::res_cqe, std::uint32_t{1023}).put(Attr::res_usecnt, std::uint64_t{2});
        row.put(Attr::res_poll_ctx, PollContext{2}).put(Attr::dev_dim, Switch::off);
    });
    for (std::uint32_t port = 1; port <= device.ports.size(); ++port) {
        device.add(Qp{.qpn = Qpn{1},
                      .port = PortNumber{port},
                      .type = QpType::gsi,
                      .state = QpState::rts,
                      .send_psn = 0,
                      .owner = core});
    }
}

ObjectId next_cm_id(Device& device) {
    return ObjectId{static_cast<std::uint32_t>(device.objects[Attr::res_cm_id].size())};
}

void listen(Device& device, const Owner& owner, const SocketAddress& address) {
    CmId id{{next_cm_id(device), owner}};
    id.state = CmState::listen;
    id.port_space = PortSpace::tcp;
    id.source = address;
    if (address.bytes != AddressBytes{}) {
        id.port = PortNumber{1};
        id.destination.family = address.family;
    }
    device.add(id);
}

struct Connection {
    Owner owner;
    std::optional<ObjectId> pd;
    std::uint32_t qpn = 0;
    SocketAddress source;
    SocketAddress destination;
};

void connect(Device& device, const Connection& connection) {
    device.add(Qp{.qpn = Qpn{connection.qpn},
                  .port = PortNumber{1},
                  .remote_qpn = Qpn{connection.qpn + 64},
                  .type = QpType::rc,
                  .state = QpState::rts,
                  .migration_state = MigrationState::migrated,
                  .send_psn = connection.qpn * 31 % 0xffffff,
                  .receive_psn = connection.qpn * 17 % 0xffffff,
                  .pd = connection.pd,
                  .owner = connection.owner.thread ? connection.owner : Owner{.kernel_module = "rdma_cm"}});
    device.add(CmId{{next_cm_id(device), connection.owner},
                    PortNumber{1},
                    Qpn{connection.qpn},
                    QpType::rc,
                    CmState::connect,
                    PortSpace::tcp,
                    connection.source,
                    connection.destination});
}

Device infiniband_adapter() {
    Device device = adapter(0, "mthca0", "ib", "4.8.200", 0x0002c90200401000);
    device.ports = {infiniband_port(12, mellanox_statistics(1, 0)),
                    infiniband_port(std::nullopt, mellanox_statistics(0, 0))};
    device.binds_qps = true;
    add_management_qps(device);
    add_verbs_user(device, 1, demo_rping, 4096);
    const Owner rping{demo_rping};
    listen(device, rping, socket_address("0.0.0.0", 7174));
    connect(device, {rping, ObjectId{1}, 328710, socket_address("192.0.2.1", 34478),
                     socket_address("192.0.2.2", 7174)});
    connect(device, {rping, ObjectId{1}, 328711, socket_address("192.0.2.1", 7174),
                     socket_address("192.0.2.2", 47625)});
    return device;
}

Device roce_adapter(const Interface& interface) {
    Device device = adapter(1, "mlx5_0", "roce", "22.39.1002", 0xb8cef60300a12f40);
    device.ports = {ethernet_port(interface, mellanox_statistics(8, 0.2))};
    device.binds_qps = true;
    add_management_qps(device);
    add_verbs_user(device, 1, demo_trainer, 8192 * mebibyte);
    device.maxima = {{"pd", 8388608}, {"cq", 16777216}, {"qp", 131072}, {"mr", 16777216}, {"srq", 8388608}};
    device.frmr_pools = {{{.dma_blocks = 8}, 12, 0, 12, 0}, {{.dma_blocks = 4096}, 3, 1, 4, 0}};
    listen(device, {demo_rping}, socket_address("0.0.0.0", 7174));
    const Owner worker{demo_trainer_thread};
    connect(device, {worker, ObjectId{1}, 417, socket_address("198.51.100.1", 40112),
                     socket_address("198.51.100.7", 18515)});
    connect(device, {worker, ObjectId{1}, 418, socket_address("2001:db8::1", 40113),
                     socket_address("2001:db8::7", 18515)});
    add_object(device, Attr::res_srq, 0, worker, [](Message& row) {
        row.put(Attr::res_type, SrqType{0}).put(Attr::res_pdn, ObjectId{1}).nest(Attr::res_qp, [&] {
            row.nest(Attr::res_qp_entry,
                     [&] { row.put(Attr::min_range, Qpn{417}).put(Attr::max_range, Qpn{418}); });
        });
    });
    device.ports[0].mode = {BindingMode::automatic, AutoMask::type_and_pid};
    device.qp_counters[CounterId{4}] = {CounterId{4}, PortNumber{1}, BindingMode::automatic,
                                        QpType::rc,   worker,        {Qpn{417}, Qpn{418}}};
    return device;
}

Device iwarp_adapter(const Interface& interface) {
    Device device = adapter(2, "irdma0", "iw", "1.72", 0x6efe54fffe3d8a10);
    device.ports = {ethernet_port(interface, {{"ip4InOctets", 88000000000, 2.1e8},
                                              {"ip4InPkts", 61000000, 146000},
                                              {"ip4OutOctets", 9100000000, 2.2e7},
                                              {"ip4OutPkts", 23000000, 55000},
                                              {"ip6InOctets"},
                                              {"ip6InPkts"},
                                              {"ip6OutOctets"},
                                              {"ip6OutPkts"},
                                              {"tcpRetransSegs", 37}})};
    const Owner storage{.kernel_module = "nvmet_rdma"};
    listen(device, {demo_rping}, socket_address("0.0.0.0", 7174));
    listen(device, storage, socket_address("203.0.113.1", 4420));
    connect(device, {storage, std::nullopt, 9, socket_address("203.0.113.1", 4420),
                     socket_address("203.0.113.20", 51966)});
    return device;
}

}  // namespace

SocketAddress socket_address(const char* ip, std::uint16_t port) {
    SocketAddress address{.port = port, .family = SocketAddress::Family::ipv4};
    if (inet_pton(AF_INET, ip, address.bytes.data()) != 1) {
        inet_pton(AF_INET6, ip, address.bytes.data());
        address.family = SocketAddress::Family::ipv6;
    }
    return address;
}

std::shared_ptr<Kernel> demo_kernel() {
    const auto ip = [](const char* text) { return as_ipv6(socket_address(text, 0)); };
    auto kernel = std::make_shared<Kernel>();
    kernel->interfaces = {{InterfaceIndex{2}, "ib0", {ip("192.0.2.1")}, Guid{0x0002c90200401001}},
                          {InterfaceIndex{3}, "eth0", {ip("198.51.100.1"), ip("2001:db8::1")}},
                          {InterfaceIndex{4}, "eth1", {ip("203.0.113.1")}},
                          {InterfaceIndex{5}, "ib1", {}, Guid{0x0002c90200401002}},
                          {InterfaceIndex{6}, "ib0.8001", {}, Guid{0x0002c90200401001}, InterfaceIndex{2}}};
    kernel->devices = {infiniband_adapter(), roce_adapter(kernel->interfaces[1]),
                       iwarp_adapter(kernel->interfaces[2])};
    return kernel;
}

}  // namespace rdmafs::sim
