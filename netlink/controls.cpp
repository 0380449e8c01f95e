#include "netlink/controls.hpp"

#include <algorithm>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

struct Meaning {
    int code;
    std::string_view text;
};

void send_explained(Session& session, Message request, std::initializer_list<Meaning> meanings) {
    try {
        session.command(std::move(request));
    } catch (const Error& error) {
        for (const Meaning& meaning : meanings) {
            if (meaning.code == error.code()) {
                throw error.followed_by(": ").followed_by(meaning.text);
            }
        }
        throw;
    }
}

constexpr Meaning unprivileged{EPERM, "the daemon itself lacks CAP_NET_ADMIN"};
constexpr Meaning no_counters{EOPNOTSUPP, "the port has no hardware counters, or its driver cannot bind QPs"};

std::optional<CounterId> counter_of(Session& session, PortId port, Qpn qp) {
    for (const QpCounter& counter : query_qp_counters(session, port)) {
        if (std::ranges::find(counter.qps, qp) != counter.qps.end()) {
            return counter.id;
        }
    }
    return std::nullopt;
}

// On mlx5 only they count a QP's bytes. Kernels before 6.15 refuse the attribute, and so does a port that
// is already binding without them.
bool bind_optional_counters_too(Session& session, PortId port, Message request) {
    if (std::ranges::none_of(query_offered_counters(session, port),
                             [](const OfferedCounter& each) { return each.enabled == Switch::on; })) {
        return false;
    }
    try {
        session.command(request.put(Attr::stat_opcounter_enabled, Switch::on));
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

void set_auto_mode(Session& session, PortId port, AutoMask mask) {
    // Any other mode number would mean "bind", so automatic mode is turned off by an empty mask.
    const Message request = qp_statistics_request(Command::stat_set, port)
                                .put(Attr::stat_mode, BindingMode::automatic)
                                .put(Attr::stat_auto_mode_mask, mask);
    if (mask != AutoMask::off && bind_optional_counters_too(session, port, request)) {
        return;
    }
    send_explained(
        session, request,
        {unprivileged,
         no_counters,
         {EBUSY, "the mode cannot change while QPs are bound to counters"},
         {EINVAL, "this kernel does not know that grouping, or wants automatic mode turned off first"}});
}

void bind_qp(Session& session, PortId port, Qpn qp, std::optional<CounterId> counter) {
    try {
        send_explained(session,
                       qp_statistics_request(Command::stat_set, port)
                           .put(Attr::stat_mode, BindingMode::manual)
                           .put(Attr::res_lqpn, qp)
                           .put(Attr::stat_counter_id, counter),
                       {unprivileged,
                        no_counters,
                        {ENOENT, "there is no such QP or counter"},
                        {EINVAL,
                         "the port is in automatic mode, or the QP is already bound, is on another port, "
                         "or would mix kernel and user QPs"}});
    } catch (const Error& error) {
        if (error.code() != ENOMEM) {
            throw;
        }
        const auto bound = counter_of(session, port, qp);
        throw Error(ENOMEM, "the kernel says ENOMEM, which here means that " +
                                (bound ? "the QP is already bound, to counter " + std::to_string(raw(*bound))
                                       : "the driver cannot bind QPs to counters, or has none left"));
    }
}

void unbind_qp(Session& session, PortId port, Qpn qp, std::optional<CounterId> counter) {
    counter = counter ? counter : counter_of(session, port, qp);
    if (!counter) {
        throw session.errno_for(Message(Command::res_qp_get, port).put(Attr::res_lqpn, qp)) == ENOENT
            ? Error(ENOENT, "there is no such QP")
            : Error(EINVAL, "the QP is not bound to a counter on this port");
    }
    send_explained(
        session,
        qp_statistics_request(Command::stat_del, port)
            .put(Attr::stat_counter_id, *counter)
            .put(Attr::res_lqpn, qp),
        {unprivileged, {EINVAL, "the port is not in manual mode, or the QP is not on that counter"}});
}

void set_optional_counter(Session& session, PortId port, std::string_view name, Switch state) {
    const std::vector<OfferedCounter> offered = query_offered_counters(session, port);
    if (std::ranges::none_of(offered,
                             [&](const OfferedCounter& each) { return each.enabled && each.name == name; })) {
        throw Error(ENOENT, "the port has no such optional counter");
    }
    Message request(Command::stat_set, port);
    request.nest(Attr::stat_hwcounters, [&] {
        for (const OfferedCounter& each : offered) {
            if (each.enabled && (each.name == name ? state : *each.enabled) != Switch::off) {
                request.put(Attr::stat_hwcounter_index, each.index);
            }
        }
    });
    send_explained(session, std::move(request), {unprivileged});
}

}  // namespace rdmafs::netlink
