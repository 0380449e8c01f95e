#include "formatters/values.hpp"
#include "fs/state/source/netlink.hpp"
#include "fs/state/survey/owners.hpp"
#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

std::vector<Member> counter_ids(View& view, const Place& place) {
    std::vector<Member> members;
    for (const QpCounter& counter : source::qp_counters(view, device_at(view, place), place.port)) {
        members.push_back(
            {std::to_string(raw(counter.id)), [id = counter.id](Place& inside) { inside.counter = id; }});
    }
    return members;
}

const QpCounter& counter_at(View& view, const Place& place) {
    for (const QpCounter& counter : source::qp_counters(view, device_at(view, place), place.port)) {
        if (counter.id == place.counter) {
            return counter;
        }
    }
    throw Error(ENOENT, "the counter has gone with its last QP");
}

std::string mode(View& view, const Place& place) {
    const CounterMode of_port = source::counter_mode(view, device_at(view, place), place.port);
    return text::line(text::counter_mode(text::mode_of(counter_at(view, place), of_port)));
}

bool has_owner(View& view, const Place& place) {
    return counter_at(view, place).owner.thread.has_value();
}

std::string pid(View& view, const Place& place) {
    const Process* process = survey::process(view, counter_at(view, place).owner);
    return process != nullptr ? text::number(process->pid) : "-\n";
}

std::string comm(View& view, const Place& place) {
    const Process* process = survey::process(view, counter_at(view, place).owner);
    return text::line(process != nullptr ? process->comm.value_or("-") : "-");
}

// A table, because thousands of QPs do not fit the page that a value is expected to.
Text qps(View& view, const Place& place) {
    return shared(text::qpn_lines(counter_at(view, place).qps));
}

std::vector<Member> counter_names(View& view, const Place& place) {
    std::vector<Member> members;
    for (const Counter& counter : counter_at(view, place).counters) {
        members.push_back({counter.name});
    }
    return members;
}

std::string counter_value(View& view, const Place& place) {
    if (const auto count = value_of(counter_at(view, place).counters, place.name)) {
        return text::number(*count);
    }
    throw Error(ENOENT, "the counter has been switched off");
}

}  // namespace

Entry qp_counters_directory() {
    const Behaviour one_counter = directory({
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
