#include "netlink/summary.hpp"

#include "netlink/session.hpp"

namespace rdmafs::netlink {

Counters query_summary(Session& session, DeviceIndex device) {
    Counters counts;
    // With drivers' own QPs, as in the QP table.
    session.ask(Message(Command::res_get, device).put(Attr::driver_details, Switch::on),
                [&](const Attributes& reply) {
                    reply.each(Attr::res_summary, Attr::res_summary_entry, [&](const Attributes& entry) {
                        counts.push_back({entry.required_text(Attr::res_summary_entry_name),
                                          entry.required<std::uint64_t>(Attr::res_summary_entry_curr)});
                    });
                });
    return counts;
}

}  // namespace rdmafs::netlink
