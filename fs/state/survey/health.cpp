#include "fs/state/survey/health.hpp"

#include <algorithm>

#include "fs/state/survey/counters.hpp"
#include "fs/state/survey/each_port.hpp"
#include "fs/state/survey/links.hpp"

namespace rdmafs::survey {
namespace {

std::optional<std::string> firmware(View& view, const Device& device) {
    return device.firmware ? device.firmware : source::sysfs_value(view, device, "fw_ver");
}

bool partly_failed(const CounterSet& set) {
    return std::any_of(set.readings.begin(), set.readings.end(),
                       [](const Reading& reading) { return reading.failed; });
}

DeviceHealth health_of(View& view, const Device& device, const Features& features) {
    Tally tally;
    DeviceHealth health{&device};
    const auto read_link = [&](const Device&, PortNumber port) {
        health.links.push_back(describe_link(view, device, port, tally));
    };
    const auto read_mode = [&](const Device&, PortNumber port) {
        if (features.statistics) {
            health.modes.push_back({port, source::counter_mode(view, device, port)});
        }
    };
    view.together(
        tally.optional([&] { health.node_guid = node_guid(view, device); }),
        tally.optional([&] { health.firmware = firmware(view, device); }),
        tally.optional([&] { health.resources = features.qps ? source::summary(view, device) : Counters(); }),
        [&] { each_port(view, tally, device, read_link); },
        [&] { each_port(view, tally, device, read_mode); },
        [&] { health.counters = device_counters(view, device, tally); });
    health.readable =
        !tally.has_failures() && std::none_of(health.counters.begin(), health.counters.end(), partly_failed);
    return health;
}

}  // namespace

std::vector<DeviceHealth> health(View& view) {
    const Features& features = source::features(view);
    std::vector<DeviceHealth> found;
    view.each(source::devices(view),
              [&](const Device& device) { found.push_back(health_of(view, device, features)); });
    return found;
}

}  // namespace rdmafs::survey
