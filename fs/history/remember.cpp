#include "fs/history/changes.hpp"
#include "fs/model/health/rules.hpp"

namespace rdmafs {
namespace {

void remember_device(changes::Telling& telling, DevicePast& past, const DeviceSample& device) {
    changes::of_counters(telling, past.counters, device.counters.or_empty());
    for (const PortSample& port : device.ports) {
        if (port.counts()) {
            changes::of_port(telling, past.ports[port.number], device, port);
        }
    }
    changes::of_physical(telling, past, device);
    if (telling.sample.need.has(Part::soundness)) {
        const TimePoint now = telling.sample.time.since_boot;
        telling.set(past.blocked_since,
                    device.waits_for_network_lock ? Due(past.blocked_since.value_or(now)) : Due());
    }
}

void remember_verdict(changes::Telling& telling, Past& past) {
    const Sample& sample = telling.sample;
    if (past.settling && sample.time.since_boot >= past.settling->until) {
        past.settling.reset();
        telling.news.matters = true;
    }
    // The store came with an image, or the virtual machine has moved.
    if (past.may_be_anothers && !past.settling &&
        std::ranges::count(sample.devices, Role::pf, &DeviceSample::role) > 0) {
        changes::forget_unseen(past);
    }
    if (!sample.unlisted && sample.pci) {
        telling.news.matters |=
            std::erase_if(past.absent, [&](const DevicePast& gone) {
                return !rules::is_missed(gone, sample) && !(past.settling && gone.role == Role::software);
            }) > 0;
    }
    const Settings& settings = telling.settings;
    past.criteria = {settings.expectations, settings.ignored, settings.is_brief};
    changes::of_accept_file(telling, past);
    const Verdict before = std::exchange(past.verdict, rules::judge(sample, past, settings));
    changes::of_acceptances(telling, past);
    past.judged = sample.began;
    std::map<decltype(rules::key_of({})), const Finding*> earlier;
    for (const Finding& finding : before.findings) {
        earlier.emplace(rules::key_of(finding), &finding);
    }
    for (const Finding& finding : past.verdict.findings) {
        const auto stood = earlier.extract(rules::key_of(finding));
        if (!stood || stood.mapped()->severity != finding.severity) {
            telling.record(
                finding.device, finding.port, Event::Kind::finding,
                finding.check + ':' + std::string(name_of(finding.severity)) + ':' + finding.found);
        }
    }
    for (const auto& [key, finding] : earlier) {
        telling.record(finding->device, finding->port, Event::Kind::cleared, finding->check);
    }
}

}  // namespace

News remember(Past& past, const Sample& sample, const Settings& settings) {
    changes::Telling telling{sample, settings};
    past.window = settings.window;
    const bool lists_all = !sample.unlisted && !sample.need.device;
    if (lists_all && sample.began >= past.listed) {
        past.listed = sample.began;
        changes::of_devices(telling, past);
    }
    for (const DeviceSample& device : sample.devices) {
        if (const auto known = past.devices.find(device.device.index); known != past.devices.end()) {
            changes::of_card(telling, past, known->second, device);
            remember_device(telling, known->second, device);
        }
    }
    if (sample.need.has(objects_of_kind<QpCounter>())) {
        changes::of_jobs(telling, past);
    }
    // A sample that was held up has older parts than one that has overtaken it.
    if (sample.need.has(Part::soundness) && sample.began >= past.judged) {
        remember_verdict(telling, past);
    }
    telling.news.matters |= !telling.news.events.empty();
    return std::move(telling.news);
}

}  // namespace rdmafs
