#include "fs/history/carrier_times.hpp"

#include "netlink/lists.hpp"

namespace rdmafs {

void CarrierTimes::hear(const CarrierNotice& notice, const Moment& now) {
    first_heard_.emplace(Change(notice.interface, notice.is_up), now);
}

void CarrierTimes::backdate(std::vector<Event>& events, const std::string& device, const PortSample& port) {
    // Of a bond's members, it is not known which one took the port down.
    const std::span<const Carrier> carriers = port.link.or_empty().carriers();
    for (Event& event : events) {
        if (carriers.size() != 1 || event.device != device || event.port != port.number ||
            (event.kind != Event::Kind::state && event.kind != Event::Kind::flap)) {
            continue;
        }
        const bool came_up = event.kind == Event::Kind::state && event.detail->ends_with("ACTIVE");
        if (const auto heard = first_heard_.find({carriers.front().name, came_up});
            heard != first_heard_.end()) {
            event.time = std::min(event.time, heard->second.wall);
        }
    }
}

void CarrierTimes::backdate(std::vector<Event>& events, const Sample& sample) {
    if (first_heard_.empty()) {
        return;
    }
    for (const DeviceSample& device : sample.devices) {
        for (const PortSample& port : device.ports) {
            backdate(events, device.device.name, port);
        }
    }
    sort_by(events, &Event::time);
    if (!sample.need.device && sample.need.has(Part::carriers)) {
        std::erase_if(first_heard_, [&](const auto& each) { return each.second.since_boot < sample.began; });
    }
}

}  // namespace rdmafs
