#include <algorithm>

#include "fs/host/demo/nldev.hpp"

// The rules of the kernel's counters.c.
namespace rdmafs::sim {

using netlink::Attr;
using netlink::Command;
using netlink::Message;

namespace {

Counters read_all(const Kernel& kernel, const Port& port) {
    Counters counters;
    for (const Statistic& statistic : port.statistics) {
        if (statistic.enabled != Switch::off) {
            counters.push_back({statistic.name, kernel.read(statistic)});
        }
    }
    return counters;
}

PortNumber port_number(const Question& question) {
    return question.attributes.required<PortNumber>(Attr::port_index);
}

bool has_qp_counters(const Question& question) {
    const auto& counters = question.device().qp_counters;
    return std::ranges::any_of(counters,
                               [&](const auto& entry) { return entry.second.port == port_number(question); });
}

void put_offered_counters(const Port& port, Message& reply) {
    reply.nest(Attr::stat_hwcounters, [&] {
        std::uint32_t index = 0;
        for (const Statistic& statistic : port.statistics) {
            reply.nest(Attr::stat_hwcounter_entry, [&] {
                reply.put(Attr::stat_hwcounter_entry_name, statistic.name)
                    .put(Attr::stat_hwcounter_index, index++);
                reply.put(Attr::stat_hwcounter_dynamic, statistic.enabled);
            });
        }
    });
}

void set_auto_mode(const Question& question) {
    CounterMode& mode = question.port().mode;
    const auto mask = question.attributes.get<AutoMask>(Attr::stat_auto_mode_mask).value_or(AutoMask::off);
    if (mask > AutoMask::type_and_pid) {
        refuse(EINVAL);
    }
    const bool in_use = has_qp_counters(question);
    const BindingMode when_off = in_use ? BindingMode::manual : BindingMode::none;
    const CounterMode wanted{mask == AutoMask::off ? when_off : BindingMode::automatic, mask};
    if (in_use && wanted.mode == BindingMode::automatic && wanted.mask != mode.mask) {
        refuse(EBUSY);
    }
    mode = wanted;
}

void bind(const Question& question) {
    Device& device = question.device();
    const auto qpn = question.attributes.get<Qpn>(Attr::res_lqpn);
    if (!qpn || question.port().mode.mode == BindingMode::automatic) {
        refuse(EINVAL);
    }
    const Object* qp = device.find(Attr::res_qp, raw(*qpn));
    const auto existing = question.attributes.get<CounterId>(Attr::stat_counter_id);
    if (qp == nullptr || (existing && !device.qp_counters.contains(*existing))) {
        refuse(ENOENT);
    }
    if (qp->port != port_number(question) || (existing && device.qp_counters[*existing].port != qp->port)) {
        refuse(EINVAL);
    }
    const bool bound = std::ranges::any_of(device.qp_counters, [&](const auto& entry) {
        return std::ranges::count(entry.second.qps, *qpn) > 0;
    });
    if (bound || !device.binds_qps) {
        refuse(existing ? EINVAL : ENOMEM);
    }
    const CounterId id = existing.value_or(
        CounterId{device.qp_counters.empty() ? 1 : raw(device.qp_counters.rbegin()->first) + 1});
    std::vector<Qpn>& qps =
        device.qp_counters.try_emplace(id, QpCounter{.id = id, .port = qp->port, .mode = BindingMode::manual})
            .first->second.qps;
    qps.insert(std::ranges::upper_bound(qps, *qpn), *qpn);
    question.port().mode.mode = BindingMode::manual;
}

void unbind(const Question& question) {
    Device& device = question.device();
    const auto qpn = question.attributes.required<Qpn>(Attr::res_lqpn);
    if (device.find(Attr::res_qp, raw(qpn)) == nullptr) {
        refuse(ENOENT);
    }
    const auto counter =
        device.qp_counters.find(question.attributes.required<CounterId>(Attr::stat_counter_id));
    if (question.port().mode.mode != BindingMode::manual || counter == device.qp_counters.end() ||
        std::erase(counter->second.qps, qpn) == 0) {
        refuse(EINVAL);
    }
    if (counter->second.qps.empty()) {
        device.qp_counters.erase(counter);
    }
    if (!has_qp_counters(question)) {
        question.port().mode = {};
    }
}

void replace_optional_set(Port& port, netlink::Bytes nest) {
    std::vector<Switch> wanted(port.statistics.size(), Switch::off);
    netlink::for_each_attribute(nest, [&](Attr, netlink::Bytes payload) {
        const auto index = netlink::payload_as<std::uint32_t>(payload);
        if (index >= wanted.size() || !port.statistics[index].enabled) {
            refuse(EINVAL);
        }
        wanted[index] = Switch::on;
    });
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        if (port.statistics[index].enabled) {
            port.statistics[index].enabled = wanted[index];
        }
    }
}

}  // namespace

Message answer_statistics(const Question& question) {
    Port& port = question.port();
    Message reply = question.begin_reply(question.device()).put(Attr::port_index, port_number(question));
    const auto mode = question.attributes.get<BindingMode>(Attr::stat_mode);
    if (question.command == Command::stat_get && mode) {
        reply.put(Attr::stat_mode, port.mode.mode);
        return port.mode.mode == BindingMode::automatic ? reply.put(Attr::stat_auto_mode_mask, port.mode.mask)
                                                        : reply;
    }
    if (port.statistics.empty()) {
        refuse(mode ? EOPNOTSUPP : EINVAL);
    }
    if (question.command == Command::stat_get) {
        put_counters(reply, read_all(question.kernel, port));
    } else if (question.command == Command::stat_get_status) {
        put_offered_counters(port, reply);
    } else if (question.command == Command::stat_del) {
        unbind(question);
    } else if (const auto optional_set = question.attributes.bytes(Attr::stat_hwcounters)) {
        replace_optional_set(port, *optional_set);
    } else if (mode == BindingMode::automatic) {
        set_auto_mode(question);
    } else {
        bind(question);
    }
    return reply;
}

std::vector<Object> qp_counter_rows(const Kernel& kernel, const Device& device) {
    constexpr std::uint64_t share_of_port = 4;
    std::vector<Object> rows;
    for (const auto& entry : device.qp_counters) {
        QpCounter counter = entry.second;
        counter.counters = read_all(kernel, device.ports.at(raw(counter.port) - 1));
        for (Counter& value : counter.counters) {
            value.value /= share_of_port;
        }
        const auto fill = [counter](Message& row, std::uint32_t) {
            row.put(Attr::port_index, counter.port)
                .put(Attr::stat_mode, counter.mode)
                .put(Attr::res_type, counter.qp_type);
            put_owner(row, counter.owner);
            row.nest(Attr::res_qp, [&] {
                for (const Qpn qp : counter.qps) {
                    row.nest(Attr::res_qp_entry, [&] { row.put(Attr::res_lqpn, qp); });
                }
            });
            put_counters(row, counter.counters);
        };
        rows.push_back({raw(counter.id), counter.port, std::make_shared<const Object::Fill>(fill)});
    }
    return rows;
}

}  // namespace rdmafs::sim
