#include "fs/reports/jobs.hpp"

#include "fs/queries/identity.hpp"
#include "fs/reports/inventory.hpp"

namespace rdmafs::report {
namespace {

std::vector<DeviceHoldings> device_holdings(Request& request) {
    const Features& kernel = features(request);
    std::vector<DeviceHoldings> found;
    each_device(request, std::nullopt, [&](const Device& device) {
        DeviceHoldings on{&device};
        const auto read = [&]<class Object>(std::optional<std::span<const Object>>& objects) {
            return [&] {
                if (kernel.*Object::kind.served_if) {
                    objects = request.ask(objects_on<Object>(request, device));
                }
            };
        };
        // Those that call no driver first, so that they do not queue behind two that are stuck.
        request.attempt_each(read(on.contexts), read(on.cqs), read(on.mrs), read(on.cm_ids), read(on.qps));
        request.fail_unless(on.qps || on.cqs || on.mrs || on.cm_ids);
        found.push_back(on);
    });
    return found;
}

struct PortQpCounters {
    PortId port;
    const drivers::Driver* driver = nullptr;
    const query::QpCounters::Answer* counters = nullptr;
};

std::vector<PortQpCounters> counters_by_pid(Request& request) {
    std::vector<PortQpCounters> found;
    if (features(request).statistics) {
        each_port(request, [&](const Device& device, PortNumber port) {
            // Counters outlive the mode that made them.
            if (request.ask(query::PortCounterMode{device, port}).mode != BindingMode::none) {
                found.push_back({{device.index, port},
                                 request.ask(query::Identity{device}).driver,
                                 &request.ask(query::QpCounters{device, port})});
            }
        });
    }
    return found;
}

JobTraffic traffic_in(const QpCounter& counter, const drivers::Driver& driver) {
    std::map<std::string_view, std::optional<std::uint64_t>> values;
    JobTraffic traffic;
    for (const auto& [name, value] : counter.counters) {
        values[name] = value;
        if (drivers::meaning_of(driver, CounterSource::driver, name).error == ErrorKind::retry &&
            !name.ends_with("bytes")) {
            traffic.retries = traffic.retries.value_or(0) + value;
        }
    }
    const TrafficTotals totals =
        drivers::traffic_totals(driver, [&](CounterSource source, std::string_view name) {
            const auto found = source == CounterSource::driver ? values.find(name) : values.end();
            return found != values.end() ? &found->second : nullptr;
        });
    return {totals.received_bytes, totals.sent_bytes, traffic.retries};
}

void add_to_ledger(JobLedger& ledger, const PortQpCounters& on, const Processes& processes) {
    std::vector<JobLedger::Sample> samples;
    for (const QpCounter& counter : on.counters->value) {
        const Process* process = text::process_of(counter.owner, processes);
        samples.push_back(
            {counter.id, counter.owner.thread,
             process != nullptr && process->job ? std::optional(process->job->cgroup) : std::nullopt,
             traffic_in(counter, *on.driver)});
    }
    ledger.add(on.port, samples, on.counters->taken);
}

}  // namespace

Holdings holdings(Request& request) {
    Holdings found{device_holdings(request)};
    std::set<ThreadId> threads;
    for (const DeviceHoldings& on : found.devices) {
        on.each_kind([&](auto objects) { add_owners(threads, objects); });
    }
    found.processes = &processes(request, std::move(threads), ProcessDetail::memory);
    return found;
}

JobHoldings jobs(Request& request) {
    JobHoldings found;
    std::vector<PortQpCounters> ports;
    request.together([&] { found.holdings = holdings(request); }, [&] { ports = counters_by_pid(request); });
    std::set<std::string> cgroups;
    for (const auto& [thread, process] : *found.holdings.processes) {
        if (process.job) {
            cgroups.insert(process.job->cgroup);
        }
    }
    request.each(cgroups, [&](const std::string& cgroup) {
        request.attempt([&] { found.charges.emplace(cgroup, &request.ask(query::CgroupCharges{cgroup})); });
    });

    JobLedger& ledger = request.context.history.jobs;
    const TimePoint now = request.context.environment.now();
    for (const PortQpCounters& port : ports) {
        add_to_ledger(ledger, port, *found.holdings.processes);
    }
    for (const DeviceHoldings& on : found.holdings.devices) {
        for (const std::string& cgroup : cgroups) {
            if (const auto total = ledger.total_of(cgroup, on.device->index, now)) {
                found.traffic[{cgroup, on.device->index}] = *total;
            }
        }
    }
    ledger.forget_old(now);
    return found;
}

}  // namespace rdmafs::report
