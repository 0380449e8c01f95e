#include "tests/sim/test_kernel.hpp"

#include <cerrno>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "fs/host/demo/demo.hpp"
#include "tests/sim/interposer.hpp"

// The demo answers as Linux 7.3. Other releases are made from it by refusing requests and editing replies.
namespace rdmafs::sim {
namespace {

using netlink::Attr;
using netlink::Attributes;
using netlink::Bytes;
using netlink::Command;
using netlink::Message;
using netlink::ObjectKind;

constexpr Attr attribute_from_the_future{300};

Release first_to_accept(Command command, const Attributes& request, bool dump) {
    if (request.get<std::uint32_t>(Attr::stat_res) == raw(Attr::res_mr) ||
        request.get<AutoMask>(Attr::stat_auto_mode_mask) > AutoMask::type) {
        return Release::v5_15;
    }
    switch (command) {
        case Command::get:
        case Command::port_get:
        case Command::res_get: return Release::v4_18;
        case Command::sys_get:
        case Command::stat_get:
        case Command::stat_set:
        case Command::stat_del: return Release::v5_4;
        case Command::res_ctx_get:
        case Command::res_srq_get: return Release::v5_15;
        case Command::stat_get_status: return Release::v6_12;
        case Command::frmr_pools_get: return Release::v7_3;
        default: return dump ? Release::v4_18 : Release::v5_4;  // objects had no ids to be asked for by
    }
}

Release first_to_send(Attr attribute) {
    switch (attribute) {
        case Attr::dev_dim:
        case Attr::dev_protocol: return Release::v5_4;
        case Attr::sys_copy_on_fork: return Release::v5_15;
        case Attr::name_assign_type:
        case Attr::sys_privileged_qkey_mode:
        case Attr::sys_monitor_mode: return Release::v6_12;
        case Attr::res_summary_entry_max: return Release::v7_3;
        default: return Release::v4_18;
    }
}

Release first_to_count(const std::string& kind) {
    const std::map<std::string, Release> later{
        {"ctx", Release::v5_4}, {"srq", Release::v5_15}, {"comp_cntr", Release::v7_3}};
    return later.contains(kind) ? later.at(kind) : Release::v4_18;
}

void copy_summary(Release release, Bytes entries, Message& reply) {
    const auto copy_field = [&](Attr type, Bytes payload) {
        if (release >= first_to_send(type)) {
            reply.put_bytes(type, payload);
        }
    };
    netlink::for_each_attribute(entries, [&](Attr type, Bytes entry) {
        if (release >= first_to_count(Attributes(entry).required_text(Attr::res_summary_entry_name))) {
            reply.nest(type, [&] { netlink::for_each_attribute(entry, copy_field); });
        }
    });
}

void copy_row(Release release, const ObjectKind& kind, Bytes row, Message& reply) {
    netlink::for_each_attribute(row, [&](Attr type, Bytes payload) {
        if (type != kind.id || type == Attr::res_lqpn || release > Release::v4_18) {
            reply.put_bytes(type, payload);
        }
    });
    if (release == Release::future) {
        reply.put(attribute_from_the_future, std::string("unheard of"));
    }
}

const ObjectKind* kind_dumped_in(Attr table, std::uint16_t message_type) {
    for (const ObjectKind* kind : ResourceKinds::map([]<class Kind>() { return &Kind::kind; })) {
        if (kind->table == table && netlink::message_type(kind->command) == message_type) {
            return kind;
        }
    }
    return nullptr;
}

Message as_sent_by(Release release, const netlink::ReceivedMessage& original) {
    Message reply(original.type);
    if (release == Release::future) {
        reply.put(attribute_from_the_future, std::uint8_t{1});
    }
    netlink::for_each_attribute(original.payload, [&](Attr type, Bytes payload) {
        if (const ObjectKind* kind = kind_dumped_in(type, original.type)) {
            reply.nest(type, [&] {
                netlink::for_each_attribute(payload, [&](Attr entry, Bytes row) {
                    reply.nest(entry, [&] { copy_row(release, *kind, row, reply); });
                });
            });
        } else if (type == Attr::res_summary) {
            reply.nest(type, [&] { copy_summary(release, payload, reply); });
        } else if (release >= first_to_send(type)) {
            reply.put_bytes(type, payload);
        }
    });
    return reply;
}

}  // namespace

std::shared_ptr<TestKernel> test_kernel() {
    const auto demo = demo_kernel();
    auto kernel = std::make_shared<TestKernel>();
    kernel->devices = std::move(demo->devices);
    kernel->interfaces = std::move(demo->interfaces);
    return kernel;
}

netlink::Connector connector(const std::shared_ptr<TestKernel>& kernel) {
    const auto admit = [kernel](Command command, const Attributes& request, bool dump) {
        return kernel->release >= first_to_accept(command, request, dump) ? 0 : EINVAL;
    };
    const auto rewrite = [kernel](const netlink::ReceivedMessage& reply) {
        return kernel->release == Release::v7_3 ? std::nullopt
                                                : std::optional(as_sent_by(kernel->release, reply));
    };
    const auto pause = [kernel] {
        const std::lock_guard lock(kernel->mutex);
        kernel->meanwhile(*kernel);
    };
    return scenario::interpose(connector(std::shared_ptr<Kernel>(kernel)), {admit, rewrite, pause});
}

Host demo_host(const std::shared_ptr<TestKernel>& kernel) {
    Host host = rdmafs::demo_host(std::shared_ptr<Kernel>(kernel));
    host.rdma = connector(kernel);
    return host;
}

}  // namespace rdmafs::sim
