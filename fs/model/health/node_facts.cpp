#include "fs/model/health/node_facts.hpp"

#include "formatters/names.hpp"
#include "fs/model/cables.hpp"
#include "fs/model/devices.hpp"
#include "fs/model/health/acceptances.hpp"
#include "fs/model/health/counter_rules.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::rules {
namespace {

class FactFinder {
public:
    FactFinder(const Sample& sample, const Past& past) : sample_(sample), past_(past) {}

    [[nodiscard]] DeviceFacts of(const DeviceSample& device) const {
        const Identity& identity = device.identity.or_empty();
        const DevicePast& past = past_.of(device.device.index);
        DeviceFacts facts{.adapter = model::adapter_of(device),
                          .traits = drivers::traits_of(model::driver_of(device)),
                          .system_image = device.device.system_image_guid ? device.device.system_image_guid
                                                                          : identity.system_image_guid,
                          .place = PciPlace::of(identity.function_directory.value_or("")),
                          .path = device.placement.or_empty().path,
                          .blocked_since = past.blocked_since,
                          .counters = of(device.counters.or_empty(), past.counters, is_judged_of_device),
                          .physical = &past.physical};
        if (const auto code = model::errno_of(device)) {
            facts.trouble = facts.adapter.ports == 0U ? "no_ports"
                            : past.blocked_since      ? "RTNL"
                                                      : text::errno_name(*code);
        }
        if (device.role == Role::pf && !pods_take_devices()) {
            facts.returns = past.returns.within(flap_window, now_);
        }
        for (const PortSample& port : device.ports) {
            if (port.counts()) {
                facts.ports.push_back(of(device, port));
                facts.trouble = facts.trouble ? facts.trouble : first_unknown(facts.ports.back());
            }
        }
        return facts;
    }

    [[nodiscard]] bool pods_take_devices() const {
        return sample_.system.or_empty().netns_mode == NetnsMode::exclusive;
    }

private:
    // A file that holds no value is no failure of a query, and yet nothing can be judged from it.
    static std::optional<std::string> first_unknown(const PortFacts& facts) {
        const Link& link = facts.link;
        if (!link.state) {
            return "state";
        }
        if (link.role == Role::pf && is_active(link.state) && facts.past.rate && !link.gigabits_per_second &&
            !link.speed) {
            return "rate";
        }
        for (const CounterFacts& counter :
             facts.counters ? std::span(*facts.counters) : std::span<const CounterFacts>()) {
            if (counter.now.exists && !counter.now.value) {
                return counter.name();
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<CounterFacts> of(const Counts& counts, const ByName<CounterPast>& pasts,
                                               bool (*is_wanted)(const drivers::KnownCounter&)) const {
        std::vector<CounterFacts> all;
        for (const Count& count : counts.all) {
            if (is_wanted(*count.counter)) {
                const CounterPast& past = found_or_empty(pasts, count.counter->name);
                all.push_back({count, past, past.growth.within(past_.window, now_),
                               past.hourly.within(std::chrono::hours(1), now_)});
            }
        }
        return all;
    }

    [[nodiscard]] PortFacts of(const DeviceSample& device, const PortSample& port) const {
        const LinkState& link = port.link.or_empty();
        const PortPast& past = past_.of(device.device.index, port.number);
        PortFacts facts{.number = port.number,
                        .link = model::link_of(device, port),
                        .past = past,
                        .interface = link.interface ? &*link.interface : nullptr,
                        .has_address = link.has_address,
                        .is_plane = device.has_planes};
        if (port.counters && !port.counters->has_pma_failed && !port.counters->has_driver_failed &&
            (port.role == Role::pf || is_active(link.attributes.state))) {
            facts.counters = of(*port.counters, past.counters, is_judged);
        }
        for (const Carrier& carrier : link.carriers()) {
            // In a bond that the hardware knows nothing of, each member has a port of its own, and is judged
            // there.
            const auto known = past.carriers.find(carrier.name);
            if (known != past.carriers.end() &&
                (carrier.name == link.interface->name || !with_ports_.contains(carrier.name))) {
                facts.carriers.push_back(
                    {carrier, known->second, known->second.crc_errors.growth.within(past_.window, now_)});
            }
        }
        return facts;
    }

    const Sample& sample_;
    const Past& past_;
    TimePoint now_ = sample_.time.since_boot;
    std::set<std::string> with_ports_ = model::interfaces_with_ports(sample_);
};

const PciFunction* function_of(const DevicePast& device, const Sample& sample) {
    const std::vector<PciFunction>& all = sample.pci.or_empty();
    const auto found =
        std::ranges::find(all, last_component(device.function_directory), &PciFunction::address);
    return found != all.end() ? &*found : nullptr;
}

// Bonding an adapter's interfaces replaces the devices of all its functions by one.
bool succeeds(const DeviceSample& device, const DevicePast& gone) {
    return !device.is_gone && ((gone.guid > Guid{0} && device.device.node_guid == gone.guid) ||
                               (device.device.name.find("bond") != std::string::npos &&
                                card_at(device.identity.or_empty().function_directory.value_or("-")) ==
                                    card_at(gone.function_directory)));
}

// A function that is on the bus may yet get its device. One that is not is lost, if this is the same machine.
bool may_still_come(const MissingDevice& gone, bool has_function, const Sample& sample, const Past& past) {
    if (!past.settling) {
        return false;
    }
    if (past.may_be_anothers) {
        return !sample.devices.empty() || !gone.place.address() ||
               std::ranges::any_of(sample.pci.or_empty(), &PciFunction::is_adapter);
    }
    return has_function && !stood_before(*past.settling, {.device = gone.name,
                                                          .check = "device_missing",
                                                          .pci_address = gone.place.address()});
}

}  // namespace

bool is_missed(const DevicePast& gone, const Sample& sample) {
    const PciFunction* function = function_of(gone, sample);
    const bool is_physical = gone.role ? gone.role == Role::pf || gone.role == Role::management
                                       : function != nullptr && !gone.name.starts_with("smi");
    return is_physical && (function == nullptr || !function->is_given_away()) &&
           std::ranges::none_of(sample.devices,
                                [&](const DeviceSample& device) { return succeeds(device, gone); });
}

NodeFacts facts_of(const Sample& sample, const Past& past, const Settings& settings) {
    const FactFinder finder(sample, past);
    NodeFacts node{.now = sample.time.since_boot,
                   .can_wait = !sample.is_still && !settings.is_brief,
                   .settling = past.settling ? &*past.settling : nullptr,
                   .functions = sample.pci.or_empty(),
                   .window = past.window};
    if (const auto& error = sample.unlisted ? sample.unlisted : sample.pci.error) {
        node.trouble = text::errno_name(error->code());
    }
    for (const DeviceSample& device : sample.devices) {
        if (past.devices.contains(device.device.index)) {
            node.devices.push_back(finder.of(device));
        }
    }
    for (const DevicePast& gone : node.trouble ? std::span<const DevicePast>() : past.absent) {
        if (gone.role == Role::software) {
            continue;  // it is only kept in case it is made again after a boot
        }
        const PciFunction* function = function_of(gone, sample);
        node.missing.push_back({gone.name, PciPlace::of(gone.function_directory),
                                finder.pods_take_devices() && function != nullptr && function->driver});
        node.missing.back().may_still_come =
            may_still_come(node.missing.back(), function != nullptr, sample, past);
    }
    return node;
}

}  // namespace rdmafs::rules
