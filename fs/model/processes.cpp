#include "fs/model/devices.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::model {
namespace {

void count_object(ObjectCounts& counts, const Qp& qp) {
    add_to(counts.qps, 1);
    add_to(counts.qps_in_error, qp.state == QpState::error || qp.state == QpState::send_queue_error ? 1 : 0);
}

void count_object(ObjectCounts& counts, const Cq& /*cq*/) {
    add_to(counts.cqs, 1);
}

void count_object(ObjectCounts& counts, const CmId& /*id*/) {
    add_to(counts.cm_ids, 1);
}

// It only makes its owner appear.
void count_object(ObjectCounts& /*counts*/, const Context& /*context*/) {}

void count_object(ObjectCounts& counts, const Mr& mr) {
    // An implicit on-demand region spans the whole address space, and pins none of it.
    constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 62U;
    add_to(counts.mrs, 1);
    add_to(counts.mr_bytes, mr.length < beyond_any_memory ? mr.length : 0);
}

ObjectCounts nothing_yet(const ObjectLists& on) {
    const auto zero_if = [](const auto& kind) {
        return kind ? std::optional<std::uint64_t>(0) : std::nullopt;
    };
    return {zero_if(on.qps), zero_if(on.qps), zero_if(on.cqs),
            zero_if(on.mrs), zero_if(on.mrs), zero_if(on.cm_ids)};
}

// The kernel lists no object that a program makes through mlx5's DEVX. But memory is registered for QPs, so a
// protection domain that has regions and no QP gives those away.
class UnlistedQps {
public:
    explicit UnlistedQps(const DeviceSample& device)
        : can_exist_(device.identity.or_empty().driver == "mlx5" && device.objects.qps) {
        for (const Qp& qp : can_exist_ ? std::span(*device.objects.qps) : std::span<const Qp>()) {
            with_qps_.insert(qp.pd);
        }
    }

    [[nodiscard]] bool are_betrayed_by(const Mr& mr) const {
        return can_exist_ && mr.owner.kernel_module.empty() && mr.pd && !with_qps_.contains(mr.pd);
    }

    static bool are_betrayed_by(const auto& /*other*/) { return false; }

private:
    bool can_exist_;
    std::set<std::optional<ObjectId>> with_qps_;
};

// The kernel gives a QP that the connection manager made to that module, and not to whoever asked for it.
class TrueOwners {
public:
    explicit TrueOwners(const ObjectLists& on) {
        for (const CmId& id : on.cm_ids.or_empty()) {
            if (id.qpn && !id.owner.kernel_module.empty()) {
                by_qp_[*id.qpn] = &id.owner;
            }
        }
    }

    [[nodiscard]] const Owner& of(const Qp& qp) const {
        const auto found = qp.owner.kernel_module == "rdma_cm" ? by_qp_.find(qp.qpn) : by_qp_.end();
        return found != by_qp_.end() ? *found->second : qp.owner;
    }

    static const Owner& of(const TrackedObject& object) { return object.owner; }

private:
    std::unordered_map<Qpn, const Owner*> by_qp_;
};

}  // namespace

std::vector<Usage> processes(const Sample& sample) {
    const Processes& all = sample.owners.or_empty();
    std::map<std::tuple<std::string_view, ProcessId, DeviceIndex>, Usage> usages;
    bool any_read = sample.devices.empty();
    for (const DeviceSample& device : sample.devices) {
        const ObjectLists& on = device.objects;
        if (!on.qps && !on.cqs && !on.mrs && !on.cm_ids) {
            continue;
        }
        any_read = true;
        const TrueOwners owners(on);
        const ObjectCounts none = nothing_yet(on);
        const UnlistedQps unlisted(device);
        KindList<Qp, Cq, Mr, CmId, Context>::each([&]<class Object>() {
            for (const Object& object : ObjectLists::of<Object>(on).or_empty()) {
                const Owner& owner = owners.of(object);
                const Process* process = text::process_of(owner, all);
                const auto [usage, is_new] = usages.try_emplace(
                    {owner.kernel_module, process != nullptr ? process->pid : ProcessId{~0U},
                     device.device.index});
                if (is_new) {
                    usage->second = {none, &device.device, &owner, &all};
                }
                count_object(usage->second, object);
                usage->second.may_hold_unlisted |= unlisted.are_betrayed_by(object);
            }
        });
    }
    fail_unless(any_read, sample);
    return values_of(std::move(usages));
}

}  // namespace rdmafs::model
