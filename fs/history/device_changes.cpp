#include <fmt/format.h>

#include "formatters/addresses.hpp"
#include "formatters/numbers.hpp"
#include "formatters/paths.hpp"
#include "fs/history/changes.hpp"
#include "fs/model/devices.hpp"
#include "fs/sample/frame.hpp"

namespace rdmafs {
namespace {

bool has_its_guid(const DevicePast& past, const DeviceSample& device) {
    return past.guid > Guid{0} && past.guid == model::node_guid_of(device) &&
           (!device.role || !past.role || past.role == device.role);
}

bool has_its_guid_and_name(const DevicePast& past, const DeviceSample& device) {
    return past.name == device.device.name && has_its_guid(past, device);
}

bool may_have_its_guid(const DevicePast& past, const DeviceSample& device) {
    const auto guid = model::node_guid_of(device);
    return !past.guid || !guid || past.guid == guid;
}

bool has_its_slot(const DevicePast& past, const DeviceSample& device) {
    return !PciPlace::of(past.function_directory).addresses.empty() && past.role == device.role &&
           past.function_directory == device.identity.or_empty().function_directory;
}

// These two are for a device without a GUID.
bool seems_to_have_its_slot(const DevicePast& past, const DeviceSample& device) {
    return may_have_its_guid(past, device) && has_its_slot(past, device);
}

bool seems_to_have_its_name(const DevicePast& past, const DeviceSample& device) {
    return may_have_its_guid(past, device) && past.name == device.device.name;
}

// Findings and acceptances go with the card.
void follow_rename(Past& past, const DevicePast& device, const std::string& name) {
    const auto address = PciPlace::of(device.function_directory).address();
    for (Finding& finding : past.verdict.findings) {
        if (address && finding.pci_address == address && finding.device == device.name) {
            finding.device = name;
        }
    }
    for (Acceptance& acceptance : past.acceptances) {
        if (address && acceptance.pci_address == address && acceptance.selector.place == device.name) {
            acceptance.selector.place = name;
        }
    }
}

// A device that nothing is known of takes the place of one that had its slot, or else its name.
void note_replacement(changes::Telling& telling, Past& past, const DeviceSample& device) {
    auto old =
        std::ranges::find_if(past.absent, [&](const DevicePast& each) { return has_its_slot(each, device); });
    if (old == past.absent.end()) {
        old = std::ranges::find_if(past.absent, [&](const DevicePast& each) {
            return each.name == device.device.name && (!each.role || each.role == device.role);
        });
    }
    if (old == past.absent.end()) {
        return;
    }
    if (const auto guid = model::node_guid_of(device); old->guid && guid && device.role == Role::pf) {
        telling.record(device.device.name, {}, Event::Kind::card,
                       text::guid(*old->guid) + "->" + text::guid(*guid));
    }
    past.absent.erase(old);
}

void note_change(changes::Telling& telling, const DeviceSample& device, Event::Kind kind,
                 std::optional<std::string>& before, const std::optional<std::string>& now) {
    if (before && now && before != now) {
        telling.record(device.device.name, {}, kind, *before + "->" + *now);
    }
    telling.set(before, now ? now : before);
}

DevicePast& device_named(Past& past, const std::string& name) {
    DevicePast* found = nullptr;
    changes::each_device(
        past, [&](DevicePast& device) { found = found == nullptr && device.name == name ? &device : found; });
    return found != nullptr ? *found : past.absent.emplace_back(DevicePast{name});
}

}  // namespace

// Its counters start again, but what they have counted stands.
void changes::start_again(DevicePast& device, Duration going_took) {
    device.is_away = false;
    forget_values(device);
    for (auto& [number, port] : device.ports) {
        const bool fell_with_it =
            !is_active(port.state) && port.last_fall && port.taken - *port.last_fall < going_took;
        if (fell_with_it) {
            const auto retract = [since = *port.last_fall](Growth& falls) {
                if (!falls.rises.empty() && falls.rises.back().to >= since) {
                    falls.retract();
                }
            };
            retract(port.falls_seen);
            retract(port.link_downed.falls);
            for (auto& [name, carrier] : port.carriers) {
                retract(carrier.carrier_downs.falls);
                retract(carrier.link_downs.falls);
            }
            port.last_fall.reset();
        }
        port.is_restarting |= fell_with_it || is_active(port.state);
        port.restarted = device.came_back;
    }
}

void changes::forget_unseen(Past& past) {
    std::erase_if(past.absent, [](const DevicePast& each) { return each.is_from_store; });
    std::erase_if(past.acceptances, [](const Acceptance& each) { return !each.is_from_file; });
    past.may_be_anothers = false;
}

void changes::of_devices(Telling& telling, Past& past) {
    const Sample& sample = telling.sample;
    std::map<DeviceIndex, DevicePast> gone = std::exchange(past.devices, {});
    std::vector<const DeviceSample*> come;
    for (const DeviceSample& device : sample.devices) {
        if (device.is_gone) {
            continue;
        }
        // A saved folder numbers its devices by name, and a name can pass to another card.
        const auto known = gone.find(device.device.index);
        if (known != gone.end() && (!sample.is_still || may_have_its_guid(known->second, device))) {
            past.devices.insert(gone.extract(known));
        } else {
            come.push_back(&device);
        }
    }
    telling.news.matters |= !gone.empty() || !come.empty();
    auto away = static_cast<std::ptrdiff_t>(past.absent.size());  // since an earlier sample
    for (auto& [index, device] : gone) {
        past.absent.push_back(std::move(device));
    }
    for (const auto is_the_same :
         {has_its_guid_and_name, has_its_guid, seems_to_have_its_slot, seems_to_have_its_name}) {
        std::erase_if(come, [&](const DeviceSample* device) {
            const auto known = std::ranges::find_if(
                past.absent, [&](const DevicePast& each) { return is_the_same(each, *device); });
            if (known == past.absent.end()) {
                return false;
            }
            const bool was_away = known - past.absent.begin() < away;
            away -= was_away ? 1 : 0;
            DevicePast& own = past.devices[device->device.index] = std::move(*known);
            past.absent.erase(known);
            if (std::exchange(own.is_from_store, false)) {
                past.may_be_anothers &= own.role != Role::pf;
                return true;
            }
            // Nobody gives notice of a saved tree's devices.
            if (sample.is_still && was_away) {
                own.returns.add({sample.began, sample.began, 1}, flap_window);
            }
            start_again(own, time_to_come_up);
            return true;
        });
    }
    std::erase_if(past.absent, [](const DevicePast& each) {
        return each.role && each.role != Role::pf && each.role != Role::management && !each.is_from_store;
    });
    for (const DeviceSample& device : sample.devices) {
        if (!device.is_gone) {
            DevicePast& own = past.devices[device.device.index];
            if (own.name != device.device.name) {
                follow_rename(past, own, device.device.name);
            }
            telling.set(own.name, device.device.name);
            own.guid = model::node_guid_of(device) ? model::node_guid_of(device) : own.guid;
        }
    }
}

void changes::of_card(Telling& telling, Past& past, DevicePast& own, const DeviceSample& device) {
    if (!device.identity) {
        return;
    }
    if (!own.role) {
        note_replacement(telling, past, device);
    }
    telling.set(own.role, device.role);
    telling.set(own.function_directory, device.identity->function_directory.value_or(""));
    if (device.role != Role::pf) {
        return;
    }
    note_change(telling, device, Event::Kind::firmware, own.firmware, model::adapter_of(device).firmware);
    if (const auto& link = device.placement.or_empty().path.slowest) {
        note_change(telling, device, Event::Kind::pcie, own.pcie_link,
                    fmt::format("{}GT/s,x{}", text::decimal(link->gigatransfers), link->width));
    }
}

void remember(Past& past, const DeviceNotice& notice, TimePoint now) {
    using Kind = DeviceNotice::Kind;
    const std::string_view path = std::string_view(notice.path).substr(notice.path.empty() ? 0 : 1);
    const std::string_view its_function = parent_path(parent_path(path));
    if (notice.kind == Kind::removed && path.starts_with("devices/pci")) {
        // It may never have been looked at. Its function will tell whether it should be missed.
        DevicePast& device = device_named(past, notice.name);
        device.function_directory = its_function;
        device.is_away = true;
        device.is_reloading = false;
        return;
    }
    DevicePast* returned = nullptr;
    changes::each_device(past, [&](DevicePast& device) {
        if (notice.kind == Kind::renamed && device.name == notice.old_name && !device.is_away &&
            !device.is_from_store) {
            follow_rename(past, device, notice.name);
            device.name = notice.name;
        } else if (device.is_away && notice.kind == Kind::added) {
            const bool is_it = device.name == notice.name ||
                               (device.function_directory == its_function && returned == nullptr);
            returned = is_it ? &device : returned;
        } else if (device.is_away &&
                   (notice.kind == Kind::module_removed || device.function_directory == path)) {
            // A function that is pulled out is unbound first.
            device.is_reloading = notice.kind != Kind::function_removed;
        }
    });
    if (returned != nullptr) {
        returned->is_away = false;
        returned->came_back = now;
        returned->name = notice.name;
        if (!returned->is_reloading) {
            returned->returns.add({now, now, 1}, flap_window);
        }
    }
}

void remember(Past& past, const Event& event, const Moment& now) {
    if (event.device && event.port && (event.kind == Event::Kind::state || event.kind == Event::Kind::flap)) {
        PortPast& port = device_named(past, *event.device).ports[*event.port];
        const TimePoint then = now.since_boot - (now.wall - event.time);
        port.was_up = true;
        port.falls_seen.add({then, then, 1}, flap_window);
    }
}

}  // namespace rdmafs
