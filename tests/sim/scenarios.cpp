#include "tests/sim/scenarios.hpp"

namespace rdmafs::scenario {
namespace {

void add_many(sim::Device& device, netlink::Attr table, std::uint32_t first, std::uint32_t count,
              std::uint32_t stride, sim::Object::Fill fill) {
    const auto shared = std::make_shared<const sim::Object::Fill>(std::move(fill));
    device.objects[table].reserve(device.objects[table].size() + count);
    for (std::uint32_t n = 0; n < count; ++n) {
        device.add(table, {first + n * stride, PortNumber{1}, shared});
    }
}

sim::Device& add_copy(sim::Kernel& kernel, const std::string& name) {
    const auto index = static_cast<std::uint32_t>(kernel.devices.size());
    sim::Device copy{kernel.devices.front().attributes, kernel.devices.front().ports};
    copy.attributes.index = DeviceIndex{index};
    copy.attributes.name = name;
    copy.attributes.node_guid = Guid{0x0002c90300000000U + std::uint64_t{index} * 16};
    return kernel.devices.emplace_back(std::move(copy));
}

}  // namespace

void add_cm_ids(sim::Device& device, std::uint32_t first, std::uint32_t count, std::uint32_t stride) {
    const CmId model{{std::nullopt, {sim::demo_trainer_thread}},
                     PortNumber{1},
                     std::nullopt,
                     QpType::rc,
                     CmState::connect,
                     PortSpace::tcp,
                     sim::socket_address("192.0.2.1", 0),
                     sim::socket_address("192.0.2.2", 18515)};
    add_many(device, netlink::Attr::res_cm_id, first, count, stride,
             [model](netlink::Message& row, std::uint32_t id) {
                 CmId connection = model;
                 connection.qpn = Qpn{id & 0xffffffU};
                 connection.source.port = static_cast<std::uint16_t>(1024 + id % 60000);
                 sim::put_fields(row, connection);
             });
}

void add_qps(sim::Device& device, std::uint32_t first, std::uint32_t count, std::uint32_t stride) {
    add_many(device, netlink::Attr::res_qp, first, count, stride,
             [](netlink::Message& row, std::uint32_t id) {
                 sim::put_fields(row, Qp{.qpn = Qpn{id},
                                         .port = PortNumber{1},
                                         .remote_qpn = Qpn{id + 1},
                                         .type = QpType::rc,
                                         .state = QpState::rts,
                                         .migration_state = MigrationState::migrated,
                                         .send_psn = id * 31 & 0xffffffU,
                                         .receive_psn = id * 17 & 0xffffffU,
                                         .pd = ObjectId{1},
                                         .owner = {sim::demo_trainer_thread}});
             });
}

void add_devices(sim::Kernel& kernel, std::uint32_t count) {
    for (std::uint32_t n = 0; n < count; ++n) {
        add_copy(kernel, "sim_" + std::to_string(n));
    }
}

void add_odd_names(sim::Kernel& kernel) {
    for (const std::string& name :
         {std::string("a b"), std::string("x/y"), std::string("x\\057y"), std::string(".."), std::string("-"),
          std::string("new\nline \"quoted\""), std::string("not\xffutf8"), std::string(63, 'w')}) {
        sim::Device& device = add_copy(kernel, name);
        add_cm_ids(device, 0, 1);
        for (const char* counter : {"SwLinkUp,32", "tx err", "say \"hi\"\n", "caf\xc3\xa9", "caf\xe9"}) {
            device.ports.front().statistics.push_back({counter, 7});
        }
    }
    kernel.interfaces.front().name = "i\"b\\\xff";
}

void add_unknown_values(sim::Kernel& kernel) {
    sim::Device& device = kernel.devices.front();
    device.ports.back().attributes.state = PortState{9};
    device.add(Qp{.qpn = Qpn{77},
                  .port = PortNumber{1},
                  .type = QpType{42},
                  .state = QpState{17},
                  .migration_state = MigrationState{9}});
    device.add(CmId{{ObjectId{77}}, PortNumber{1}, std::nullopt, std::nullopt, CmState{33}, PortSpace{999}});
}

}  // namespace rdmafs::scenario
