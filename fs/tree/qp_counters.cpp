#include "formatters/owners.hpp"
#include "formatters/values.hpp"
#include "fs/collect/processes.hpp"
#include "fs/tree/asking.hpp"
#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

std::vector<Member> counter_ids(Request& request, const Location& location) {
    return list_of(ask::qp_counters(request, device_at(request, location), location.port),
                   [](const QpCounter& counter) {
                       return Member{std::to_string(raw(counter.id)),
                                     [id = counter.id](Location& inside) { inside.counter = id; }};
                   });
}

const QpCounter& counter_at(Request& request, const Location& location) {
    for (const QpCounter& counter : ask::qp_counters(request, device_at(request, location), location.port)) {
        if (counter.id == location.counter) {
            return counter;
        }
    }
    throw Error(ENOENT, "the counter has gone with its last QP");
}

std::string mode(Request& request, const Location& location) {
    const CounterMode of_port =
        request.ask(query::PortCounterMode{device_at(request, location), location.port});
    return text::line(text::counter_mode(text::mode_of(counter_at(request, location), of_port)));
}

bool has_owner(Request& request, const Location& location) {
    return counter_at(request, location).owner.thread.has_value();
}

// nullptr if it has gone.
const Process* owner_at(Request& request, const Location& location) {
    const Owner& owner = counter_at(request, location).owner;
    return owner.thread
               ? text::process_of(owner, request.ask(query::Owners{{*owner.thread}, ProcessDetail::name}))
               : nullptr;
}

std::string pid(Request& request, const Location& location) {
    const Process* process = owner_at(request, location);
    return process != nullptr ? text::number(process->pid) : "-\n";
}

std::string comm(Request& request, const Location& location) {
    const Process* process = owner_at(request, location);
    return text::line(process != nullptr ? process->comm.value_or("-") : "-");
}

// A table, because thousands of QPs do not fit the page that a value is expected to.
Text qps(Request& request, const Location& location) {
    return shared(text::qpn_lines(counter_at(request, location).qps));
}

std::vector<Member> counter_names(Request& request, const Location& location) {
    return list_of(counter_at(request, location).counters,
                   [](const Counter& each) { return Member{each.name}; });
}

std::string counter_value(Request& request, const Location& location) {
    if (const auto count = value_of(counter_at(request, location).counters, location.name)) {
        return text::number(*count);
    }
    throw Error(ENOENT, "the counter has been switched off");
}

}  // namespace

Children qp_counters_directory() {
    const Declaration one_counter = directory({
        named("mode", value(mode)),
        attribute("qp_type", counter_at, &QpCounter::qp_type, text::name),
        named("pid", value(pid), has_owner),
        named("comm", value(comm), has_owner),
        named("qps", table(qps)),
        named("counters", directory({family(counter_names, value(counter_value), Lifetime::structural)})),
    });
    return named("qp_counters", directory({family(counter_ids, one_counter, Lifetime::none)}),
                 kernel_has(&Features::statistics));
}

}  // namespace rdmafs::tree
