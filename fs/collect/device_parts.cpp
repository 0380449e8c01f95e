#include "fs/collect/counters.hpp"
#include "fs/collect/gathering.hpp"
#include "fs/collect/gids.hpp"
#include "fs/collect/identity.hpp"
#include "fs/collect/link.hpp"
#include "fs/collect/netlink.hpp"
#include "fs/collect/network.hpp"
#include "fs/collect/objects.hpp"
#include "fs/collect/pci.hpp"
#include "fs/collect/uplinks.hpp"
#include "fs/model/devices.hpp"
#include "fs/model/inventory.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs {
namespace {

constexpr Part counter_parts =
    Part::falls | Part::judged_counters | Part::errors | Part::traffic | Part::waits | Part::other_counters;
constexpr Part by_port_role = counter_parts | Part::state | Part::ethernet | Part::modes;

constexpr Part only(Part of, Part wanted) {
    return Part{raw(of) & raw(wanted)};
}

constexpr Part with(Part parts, Part more, bool is_wanted) {
    return is_wanted ? parts | more : Part{raw(parts) & ~raw(more)};
}

// The others are the limits of netlink, which any user's program can reach on a healthy device, or a stall,
// which the cache knows of.
bool is_devices_fault(const Error& error) {
    return !error.is_removal() && error.code() != EMSGSIZE && error.code() != EAGAIN &&
           error.code() != ETIMEDOUT;
}

}  // namespace

void Gathering::fetch_device(DeviceSample& device) {
    const Device& listed = device.device;
    for (const PortNumber number : listed.ports ? std::span(*listed.ports) : std::span<const PortNumber>()) {
        if (sample_->need.port.value_or(number) == number) {
            device.ports.push_back({number});
        }
    }
    fetch_objects(device);
    if (needs(by_port_role | Part::identity | Part::numa | Part::path | Part::gids)) {
        fetch_identity(device);
    }
}

void Gathering::fetch_identity(DeviceSample& device) {
    const Device& listed = device.device;
    fetch(device.identity, &device, query::DeviceIdentity{listed, listed.ports, !listed.firmware},
          [this, &device] { find_role(device); });
}

void Gathering::fetch_objects(DeviceSample& device) {
    const Device& listed = device.device;
    const Features& kernel = sample_->features.or_empty();
    // The verdict asks again for a kind of object that has failed, so that it can tell.
    const auto learned = engine_.learned.find(listed.index);
    Need kinds{sample_->need.parts |
               (needs(Part::soundness) && learned != engine_.learned.end() ? learned->second.failing_kinds
                                                                           : Part::none)};
    if (needs(Part::summary) && engine_.settings.cgroup) {
        model::CountedKinds::each(
            [&]<class Object>() { kinds.parts = kinds.parts | objects_of_kind<Object>(); });
    } else if (needs(Part::summary) && kernel.qps) {
        fetch(device.summary, &device, query::ResourceSummary{listed});
    }
    ObjectLists::Kinds::each([&]<class Object>() {
        if (!kinds.has(objects_of_kind<Object>()) || !(kernel.*Object::kind.served_if)) {
            return;
        }
        auto& objects = ObjectLists::of<Object>(device.objects);
        const query::Objects<Object> query{listed, listed.ports.value_or(std::vector<PortNumber>()),
                                           kernel.object_ids};
        fetch(objects, &device, query, [this, &objects, &device] {
            Part& failing = engine_.learned[device.device.index].failing_kinds;
            failing =
                with(failing, objects_of_kind<Object>(), objects.error && is_devices_fault(*objects.error));
            if (std::is_same_v<Object, Mr> && needs(Part::identity_if_used) && !objects.or_empty().empty()) {
                fetch_identity(device);
            }
        });
    });
    if (needs(Part::maxima)) {
        fetch(device.maxima, &device, query::ResourceMaxima{listed});
    }
    if (needs(Part::frmr_pools)) {
        fetch(device.frmr_pools, &device, query::FrmrPools{listed});
    }
    for (PortSample& port :
         needs(objects_of_kind<QpCounter>()) ? std::span(device.ports) : std::span<PortSample>()) {
        fetch_modes(device, port);
    }
}

void Gathering::find_role(DeviceSample& device) {
    if (!device.identity) {
        for (PortSample& port :
             needs(Part::representors) ? std::span(device.ports) : std::span<PortSample>()) {
            fetch_link(device, port, Part::rate, false, {});
        }
        return;
    }
    const Identity& identity = *device.identity;
    if (!device.device.ports) {
        for (const auto& [number, layer] : identity.layers) {
            device.ports.push_back({number});
        }
    }
    device.role = device.device.type == DeviceType::smi ? Role::smi : identity.role;
    if (device.role != Role::pf || !identity.may_manage_switches) {
        find_uplinks(device);
        return;
    }
    consult(nullptr, query::CardData{*identity.function_directory},
            [this, &device](const Got<ProductData>& data) {
                device.role = data.or_empty().manages_switches ? Role::management : Role::pf;
                find_uplinks(device);
            });
}

void Gathering::find_uplinks(DeviceSample& device) {
    if (!needs(by_port_role) || device.ports.size() < 2 ||
        model::layer_of(device, PortNumber{1}) != "Ethernet") {
        fetch_parts(device, {});
    } else if (const auto known = engine_.learned[device.device.index].uplinks) {
        fetch_parts(device, *known);
    } else {
        with_interfaces([this, &device] {
            const query::Uplinks query{device.device, device.identity.value, sample_->interfaces.value};
            consult(&device, query, [this, &device](const Got<std::set<PortNumber>>& uplinks) {
                if (uplinks && sample_->interfaces && device.identity->is_fixed) {
                    engine_.learned[device.device.index].uplinks = *uplinks;
                }
                if (uplinks) {
                    fetch_parts(device, *uplinks);
                }
            });
        });
    }
}

void Gathering::fetch_parts(DeviceSample& device, const std::set<PortNumber>& uplinks) {
    const Identity& identity = *device.identity;
    const bool needs_path = needs(Part::path) && (needs(Part::numa) || device.role == Role::pf);
    if (identity.function_directory && (needs_path || needs(Part::numa))) {
        fetch(device.placement, nullptr,
              query::DevicePlacement{*identity.function_directory,
                                     needs_path ? model::physical_directory(identity) : ""});
    }
    fetch_function(device);
    device.has_planes = uplinks.size() > 1;
    for (PortSample& port : device.ports) {
        port.role = uplinks.empty() || uplinks.contains(port.number) ? device.role : Role::representor;
        fetch_port(device, port, !uplinks.empty());
    }
    if (needs(Part::judged_counters | Part::errors | Part::other_counters)) {
        fetch_counters(device, nullptr);
    }
}

void Gathering::fetch_port(DeviceSample& device, PortSample& port, bool is_switchdev) {
    const Fabric fabric = model::fabric_of(device, port.number);
    Part of_link = only(sample_->need.parts, Part::rate | Part::names | Part::carriers | Part::soundness);
    of_link = with(of_link, Part::rate,
                   needs(port.role == Role::representor ? Part::representors_rates : Part::rate));
    of_link = with(of_link, Part::carriers, port.counts() && needs(Part::carriers | Part::ethernet));
    of_link = with(of_link, Part::soundness, port.role == Role::pf && needs(Part::soundness));
    const bool needs_link = port.counts()
                                ? needs(Part::state) || (needs(Part::ethernet) && is_ethernet(fabric))
                                : needs(Part::representors);
    const bool needs_counters = port.counts() && needs(counter_parts);
    // What a virtual function counts while it is down is seldom wanted.
    const bool waits_for_state = needs_link && port.role != Role::pf && !needs(Part::idle_counters);
    const auto fetch_its_link = [=, this, &device, &port] {
        fetch_link(device, port, of_link, is_switchdev, [=, this, &device, &port] {
            if (needs_counters && waits_for_state && is_active(port.link.or_empty().attributes.state)) {
                fetch_counters(device, &port);
            }
            if (needs(Part::partitions) && fabric == Fabric::infiniband && port.link &&
                port.role != Role::smi) {
                fetch(port.partition_keys, &device, query::PartitionKeys{device.device, port.number});
            }
            if (needs(Part::falls) && port.role == Role::pf) {
                confirm_falls(device, port);
            }
        });
    };
    // A fall between two reads must not pass for a flap, so a poll reads the count of them before the state.
    const bool is_poll = needs_counters && only(sample_->need.parts, counter_parts) == Part::falls;
    if (needs_link && (!is_poll || waits_for_state)) {
        fetch_its_link();
    }
    if (needs_counters && !waits_for_state) {
        fetch_counters(device, &port, is_poll ? Then(fetch_its_link) : Then());
    }
    if (needs(Part::names) && fabric == Fabric::infiniband && engine_.host.rdma) {
        with_interfaces({});
    }
    if (needs(Part::gids)) {
        fetch(port.gids, &device, query::Gids{device.device, port.number});
    }
    if (needs(Part::modes) && port.counts()) {
        fetch_modes(device, port);
    }
}

void Gathering::fetch_link(DeviceSample& device, PortSample& port, Part wanted, bool is_switchdev,
                           Then then) {
    const bool is_in_a_pod = device.identity && !device.identity->shows_counters;
    fetch(port.link, &device,
          query::PortLink{device.device, port.number, wanted, model::fabric_of(device, port.number),
                          is_in_a_pod, is_switchdev},
          std::move(then));
}

void Gathering::fetch_counters(DeviceSample& device, PortSample* port, Then then) {
    const query::CounterValues query{device.device,
                                     port != nullptr ? std::optional(port->number) : std::nullopt,
                                     only(sample_->need.parts, counter_parts),
                                     &model::driver_of(device),
                                     device.identity->is_fixed,
                                     sample_->features.or_empty().statistics,
                                     request_->caller.is_watcher};
    fetch(port != nullptr ? port->counters : device.counters, &device, query, std::move(then));
}

// Counters outlive the mode that made them.
void Gathering::fetch_modes(DeviceSample& device, PortSample& port) {
    if (!sample_->features.or_empty().statistics) {
        return;
    }
    fetch(port.mode, &device, query::PortCounterMode{device.device, port.number}, [this, &device, &port] {
        if (needs(objects_of_kind<QpCounter>()) && port.mode.or_empty().mode != BindingMode::none) {
            fetch(port.qp_counters, &device, query::QpCounters{device.device, port.number});
        } else if (needs(objects_of_kind<QpCounter>())) {
            port.qp_counters.error = port.mode.error;
        }
    });
}

// That takes the lock on network configuration, so it is asked once, and then only when a carrier has fallen.
void Gathering::confirm_falls(const DeviceSample& device, PortSample& port) {
    for (const Carrier& carrier :
         engine_.settings.is_brief ? std::span<const Carrier>() : port.link.or_empty().carriers()) {
        const Learned::Carrier& known = engine_.learned[device.device.index].carriers[carrier.name];
        if (carrier.times_down && known.hardware_counts && known.confirmed_downs != carrier.times_down) {
            auto& count = port.link_downs[carrier.name];
            with_interfaces([this, &count, &carrier, index = device.device.index] {
                fetch(count, nullptr, query::LinkDowns{carrier.name, *carrier.times_down},
                      [this, &count, &carrier, index] {
                          if (count) {
                              engine_.learned[index].carriers[carrier.name] = {carrier.times_down,
                                                                               count->has_value()};
                          }
                      });
            });
        }
    }
}

void Gathering::diagnose(DeviceSample& device) {
    device.has_stalled = engine_.cache.has_stalled(subject_of(device.device.index));
    const auto code = model::errno_of(device);
    if (!code || device.is_gone) {
        return;
    }
    // One that is being removed fails its queries, and is missing rather than unreadable.
    consult(nullptr, query::IsPresent{device.device}, [&device](const Got<std::monostate>& answer) {
        device.is_gone = answer.error && answer.error->is_removal();
    });
    // Many drivers take the lock on network configuration to tell an Ethernet port's state, and anyone may
    // hold that.
    const auto may_wait = [&](const PortSample& port) {
        return model::layer_of(device, port.number) == "Ethernet" && !port.counters.error;
    };
    if (code == ETIMEDOUT && engine_.host.is_this_machine && !device.counters.error &&
        std::ranges::all_of(device.ports, may_wait)) {
        consult(nullptr, query::IsNetworkLocked{}, [&device](const Got<bool>& was_held) {
            device.waits_for_network_lock = was_held ? *was_held : was_held.error->code() == ETIMEDOUT;
        });
    }
}

}  // namespace rdmafs
