#include "fs/reports/metrics.hpp"

#include "fs/reports/counters.hpp"
#include "fs/reports/facts.hpp"
#include "fs/reports/gaps.hpp"
#include "fs/reports/links.hpp"

namespace rdmafs::report {
namespace {

DeviceMetrics metrics_of(Request& request, const Device& device, const Features& kernel) {
    DeviceMetrics found{&device};
    const auto read_port = [&](PortNumber port) {
        request.attempt_each(
            [&] { found.links.push_back(describe_link(request, device, port)); },
            [&] {
                if (kernel.statistics) {
                    found.modes.push_back({port, request.ask(query::PortCounterMode{device, port})});
                }
            });
    };
    request.attempt_each(
        [&] { found.node_guid = node_guid(request, device); },
        [&] { found.firmware = firmware(request, device); },
        [&] { found.resources = kernel.qps ? request.ask(query::ResourceSummary{device}) : Counters(); },
        [&] { each_port(request, device, read_port); },
        [&] { found.counters = device_counters(request, device); },
        [&] { retry_failed_tables(request, device); });
    found.readable = !trouble_with(request, device);
    return found;
}

}  // namespace

std::vector<DeviceMetrics> metrics(Request& request) {
    const Features& kernel = features(request);
    std::vector<DeviceMetrics> found;
    request.each(devices(request),
                 [&](const Device& device) { found.push_back(metrics_of(request, device, kernel)); });
    return found;
}

}  // namespace rdmafs::report
