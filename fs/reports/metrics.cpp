#include "fs/reports/metrics.hpp"

#include "fs/reports/adapters.hpp"
#include "fs/reports/counters.hpp"
#include "fs/reports/facts.hpp"
#include "fs/reports/gaps.hpp"
#include "fs/reports/health.hpp"
#include "fs/reports/inventory.hpp"
#include "fs/reports/links.hpp"

namespace rdmafs::report {
namespace {

DeviceMetrics metrics_of(Request& request, const Device& device, const Features& kernel) {
    DeviceMetrics found;
    const auto read_modes = [&] {
        const PortRoles roles = port_roles(request, device);
        each_port(request, device, [&](PortNumber port) {
            if (kernel.statistics && roles.counts(port)) {
                found.modes.push_back({port, request.ask(query::PortCounterMode{device, port})});
            }
        });
    };
    request.attempt_each([&] { found.node_guid = node_guid(request, device); },
                         [&] { found.adapter = adapter(request, device); },
                         [&] { found.resources = kernel.qps ? object_counts(request, device) : Counters(); },
                         [&] { found.links = device_links(request, device, Rates::not_of_representors); },
                         read_modes, [&] { found.counters = device_counters(request, device, any_counter); },
                         [&] { retry_failed_tables(request, device); },
                         [&] { ask_ahead_for_rates(request, device); },
                         [&] { ask_ahead_for_verdict(request, device); });
    found.readable = !trouble_with(request, device);
    return found;
}

}  // namespace

Metrics metrics(Request& request) {
    const Features& kernel = features(request);
    Metrics found;
    request.each(devices(request),
                 [&](const Device& device) { found.devices.push_back(metrics_of(request, device, kernel)); });
    found.verdict = verdict(request);  // from the answers that are in hand
    return found;
}

}  // namespace rdmafs::report
