#include "fs/collect/gathering.hpp"
#include "fs/collect/gids.hpp"
#include "fs/collect/machine.hpp"
#include "fs/collect/netlink.hpp"
#include "fs/collect/network.hpp"
#include "fs/collect/pci.hpp"
#include "fs/collect/processes.hpp"
#include "fs/model/devices.hpp"
#include "fs/model/inventory.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs {
namespace {

template <class Object>
void add_owners(std::set<ThreadId>& threads, const Got<std::vector<Object>>& objects) {
    std::optional<ThreadId> last;
    for (const Object& object : objects.or_empty()) {
        if (object.owner.thread && std::exchange(last, object.owner.thread) != object.owner.thread) {
            threads.insert(*last);
        }
    }
}

}  // namespace

void gather(Request& request, const Need& need, Gathering::Done done) {
    std::make_shared<Gathering>(request, need, std::move(done))->start();
}

Gathering::Gathering(Request& request, const Need& need, Done done)
    : request_(request.shared_from_this()), engine_(request.context), done_(std::move(done)) {
    sample_->need = need;
    sample_->began = engine_.environment.now();
    sample_->is_still = !engine_.host.rdma;
}

void Gathering::start() {
    consult(nullptr, query::Devices{}, [this](const Got<std::vector<Device>>& devices) {
        sample_->unlisted = devices.error;
        if (devices) {
            take_devices(*devices);
        }
    });
    if (needs(Part::pci)) {
        fetch(sample_->pci, nullptr, query::PciFunctions{engine_.history.functions()});
    }
    if (needs(Part::soundness)) {
        fetch(sample_->system, nullptr, query::System{});
    }
    if (needs(Part::soundness) && (engine_.host.is_this_machine || engine_.settings.history)) {
        fetch(sample_->accept_file, nullptr, query::AcceptFile{});
    }
    if (needs(Part::ethernet | Part::cm_interfaces)) {
        with_interfaces({});
    }
    release();
}

void Gathering::note_failure(DeviceSample* of, const std::shared_ptr<const Error>& error) {
    std::shared_ptr<const Error>& first = of != nullptr ? of->failure : sample_->failure;
    if (error && !error->is_removal()) {
        first = first ? first : error;
    } else if (error && of != nullptr) {
        of->is_gone = true;
    }
}

void Gathering::release() {
    constexpr std::array stages{&Gathering::fetch_what_follows, &Gathering::fetch_charges,
                                &Gathering::finish};
    if (--awaited_ == 0 && stages_begun_ < stages.size()) {
        ++awaited_;
        (this->*stages.at(stages_begun_++))();
        release();
    }
}

void Gathering::take_devices(const std::vector<Device>& devices) {
    const auto only = sample_->need.device;
    const auto chosen =
        only ? std::span(std::ranges::equal_range(devices, *only, {}, &Device::index)) : devices;
    sample_->devices = list_of(chosen, [](const Device& device) { return DeviceSample{device}; });
    if (only && chosen.empty()) {
        sample_->unlisted = std::make_shared<const Error>(Error::device_removed());
    }
    if (!only) {
        std::erase_if(engine_.learned, [&](const auto& each) {
            return !std::ranges::binary_search(devices, each.first, {}, &Device::index);
        });
    }
    fetch_features(0);
}

// They are probed on any device that is still there.
void Gathering::fetch_features(std::size_t seen_on) {
    std::vector<DeviceSample>& devices = sample_->devices;
    const auto index = seen_on < devices.size() ? std::optional(devices[seen_on].device.index) : std::nullopt;
    fetch(sample_->features, nullptr, query::KernelFeatures{index}, [this, seen_on, index] {
        const auto& error = sample_->features.error;
        if (error && error->is_removal() && index) {
            fetch_features(seen_on + 1);
            return;
        }
        sample_->unlisted = error ? error : sample_->unlisted;
        fetch_devices_from(0);
    });
}

// One at a time, so that samples take turns, and those that begin together share their answers.
void Gathering::fetch_devices_from(std::size_t first) {
    if (first == sample_->devices.size()) {
        return;
    }
    ++awaited_;
    engine_.cache.put_off([self = shared_from_this(), first] {
        self->fetch_device(self->sample_->devices[first]);
        self->fetch_devices_from(first + 1);
        self->release();
    });
}

// They take the lock on network configuration, so they are fetched only when something needs them.
void Gathering::with_interfaces(Then then) {
    if (!sample_->interfaces.was_asked()) {
        await_interfaces_.push_back(std::move(then));
    } else if (then) {
        then();
    }
    if (await_interfaces_.size() == 1) {
        fetch(sample_->interfaces, nullptr, query::Interfaces{}, [this] {
            for (const Then& waiting : std::exchange(await_interfaces_, {})) {
                with_interfaces(waiting);
            }
        });
    }
}

void Gathering::fetch_what_follows() {
    Sample& sample = *sample_;
    const bool needs_ports =
        needs(Part::cm_interfaces) && text::NetdevFinder(sample.interfaces.or_empty()).needs_ports();
    for (DeviceSample& device : sample.devices) {
        if (needs(Part::soundness)) {
            diagnose(device);
        }
        const bool needs_parent = needs(Part::parents) && device.role == Role::software &&
                                  !device.identity.or_empty().lower_interface;
        for (PortSample& port : device.ports) {
            if ((needs_ports || (needs_parent && &port == &device.ports.front())) && !port.link.was_asked()) {
                fetch_link(device, port, Part::none, false, {});
            }
        }
    }
    if (needs(Part::physical)) {
        fetch_physical();
    }
    if (needs(Part::names)) {
        fetch_aliases();
    }
    for (const EthernetPort& port :
         needs(Part::ethernet) ? model::ethernet_ports(sample) : std::vector<EthernetPort>()) {
        for (const PhysicalInterface& interface : port.interfaces) {
            fetch(sample.ethernet[interface.name], nullptr, query::Ethernet{interface.name});
        }
    }
    const std::vector<PciFunction>& functions = sample.pci.or_empty();
    if (needs(Part::card_data) &&
        std::ranges::count(functions, PciFunction::Kind::data_direct, &PciFunction::kind) > 0) {
        for (const PciFunction& function : functions) {
            if (function.model.vendor == mellanox) {
                fetch(sample.card_data[function.address()], nullptr,
                      query::CardData{function.place.directory()});
            }
        }
    }
    if (needs(Part::owners | Part::owners_jobs | Part::owners_memory)) {
        fetch_owners();
    }
}

// An IPoIB interface that has no port's first GUID may have one of its others.
void Gathering::fetch_aliases() {
    std::set<Guid> unclaimed;
    for (const Interface& interface : sample_->interfaces.or_empty()) {
        if (interface.port_guid > Guid{0}) {
            unclaimed.insert(*interface.port_guid);
        }
    }
    for (const DeviceSample& device : sample_->devices) {
        for (const PortSample& port : device.ports) {
            unclaimed.erase(port.link.or_empty().guid.value_or(Guid{}));
        }
    }
    for (DeviceSample& device : sample_->devices) {
        for (PortSample& port : device.ports) {
            if (!unclaimed.empty() && port.link.or_empty().guid) {
                fetch(port.gids, &device, query::Gids{device.device, port.number});
            }
        }
    }
}

void Gathering::fetch_owners() {
    std::set<ThreadId> threads;
    for (const DeviceSample& device : sample_->devices) {
        ObjectLists::Kinds::each(
            [&]<class Object>() { add_owners(threads, ObjectLists::of<Object>(device.objects)); });
        for (const PortSample& port :
             needs(Part::owners) ? std::span(device.ports) : std::span<const PortSample>()) {
            add_owners(threads, port.qp_counters);
        }
    }
    const auto detail = needs(Part::owners_memory) ? ProcessDetail::memory
                        : needs(Part::owners_jobs) ? ProcessDetail::job
                                                   : ProcessDetail::name;
    if (!threads.empty()) {
        fetch(sample_->owners, nullptr, query::Owners{std::move(threads), detail});
    }
}

void Gathering::fetch_charges() {
    for (const auto& [thread, process] : sample_->owners.or_empty()) {
        if (needs(Part::charges) && process.job && !sample_->charges.contains(process.job->cgroup)) {
            fetch(sample_->charges[process.job->cgroup], nullptr, query::CgroupCharges{process.job->cgroup});
        }
    }
}

void Gathering::finish() {
    for (DeviceSample& device : sample_->devices) {
        device.has_stalled = engine_.cache.has_stalled(subject_of(device.device.index));
    }
    sample_->time = Moment::now(engine_.environment.now);
    done_(std::move(sample_));
}

}  // namespace rdmafs
