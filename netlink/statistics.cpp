#include "netlink/statistics.hpp"

#include <utility>

#include "netlink/devices.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {

Message qp_statistics_request(Command command, PortId port) {
    return Message(command, port).put(Attr::stat_res, std::uint32_t{raw(Attr::res_qp)});
}

Counters query_port_counters(Session& session, PortId port) {
    return session.ask(Message(Command::stat_get, port), decode_counters);
}

std::vector<OfferedCounter> query_offered_counters(Session& session, PortId port) {
    const auto decode = [](const Attributes& reply) {
        std::vector<OfferedCounter> offered;
        reply.each(Attr::stat_hwcounters, Attr::stat_hwcounter_entry, [&](const Attributes& entry) {
            offered.push_back({entry.required_text(Attr::stat_hwcounter_entry_name),
                               entry.required<std::uint32_t>(Attr::stat_hwcounter_index),
                               entry.get<Switch>(Attr::stat_hwcounter_dynamic)});
        });
        return std::optional(offered);
    };
    const auto offered =
        session.ask_if_offered({EINVAL, EMSGSIZE}, Message(Command::stat_get_status, port), decode);
    if (!offered) {
        query_device_name(session, port.device);  // EINVAL may also mean that it has gone
    }
    return offered.value_or(std::vector<OfferedCounter>());
}

CounterMode query_counter_mode(Session& session, PortId port) {
    return session.ask(qp_statistics_request(Command::stat_get, port).put(Attr::stat_mode, BindingMode::none),
                       [](const Attributes& reply) {
                           return CounterMode{
                               reply.required<BindingMode>(Attr::stat_mode),
                               reply.get<AutoMask>(Attr::stat_auto_mode_mask).value_or(AutoMask::off)};
                       });
}

std::size_t sample_qp_counters(Session& session, PortId port) {
    std::size_t values = 0;
    try {
        auto dump = session.dump(qp_statistics_request(Command::stat_get, port));
        // At a counter that is too large for a chunk, the kernel sends empty ones for ever.
        for (bool had_rows = true; std::exchange(had_rows, false);) {
            if (const auto payload = dump.next()) {
                Attributes(*payload).each(Attr::stat_counter, Attr::stat_counter_entry,
                                          [&](const Attributes& row) {
                                              values = decode_counters(row).size();
                                              had_rows = true;
                                          });
            }
        }
    } catch (const Error&) {
        return values;  // whatever is wrong, the query of the port's own counters will tell
    }
    return values;
}

// By port, so that a counter too large to be sent costs only its own port's counters.
std::vector<QpCounter> query_qp_counters(Session& session, PortId port) {
    return query_objects<QpCounter>(session,
                                    {.device = port.device, .ports = {port.number}, .filter_by_port = true});
}

}  // namespace rdmafs::netlink
