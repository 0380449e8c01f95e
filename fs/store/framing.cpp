#include "fs/store/framing.hpp"

#include <utility>

#include "fs/model/cables.hpp"
#include "fs/model/health/counter_rules.hpp"
#include "fs/model/rows.hpp"

namespace rdmafs::store {
namespace {

template <class T>
void carry(Got<T>& now, const Got<T>& before) {
    now = now.was_asked() ? now : before;
}

void carry_counts(Got<Counts>& now, const Got<Counts>& before) {
    carry(now, before);
    if (!now || !before || now.value == before.value) {
        return;
    }
    Counts merged = *now;
    merged.all = before->all;
    for (const Count& count : now->all) {
        const auto same = std::ranges::find(merged.all, count.counter, &Count::counter);
        (same != merged.all.end() ? *same : merged.all.emplace_back()) = count;
    }
    now.value = std::make_shared<const Counts>(std::move(merged));
}

void carry_port(PortSample& now, const PortSample& before, const Need& need) {
    carry(now.link, before.link);
    if (now.link && before.link && !need.has(Part::names)) {
        LinkState link = *now.link;
        link.guid = before.link->guid;
        link.interfaces = before.link->interfaces;
        now.link = got(std::move(link));
    }
    if (!need.has(Part::other_counters)) {
        carry_counts(now.counters, before.counters);
    }
    carry(now.gids, before.gids);
    carry(now.partition_keys, before.partition_keys);
}

// An empty one, if the sample lacks it.
const DeviceSample& same_device(const Sample& sample, const DeviceSample& device) {
    static const DeviceSample none{};
    const auto same = std::ranges::lower_bound(sample.devices, device.device.index, {},
                                               [](const DeviceSample& each) { return each.device.index; });
    return same != sample.devices.end() && same->device.index == device.device.index ? *same : none;
}

void add_cables(Sample& now, const Sample& cables) {
    for (DeviceSample& device : now.devices) {
        const DeviceSample& same = same_device(cables, device);
        carry(device.sensors, same.sensors);
        for (std::size_t at = 0; at < std::min(device.ports.size(), same.ports.size()); ++at) {
            device.ports[at].cables = same.ports[at].cables;
        }
    }
}

// Fills in what was not asked for this time.
void carry_over(Sample& now, const Sample& before) {
    for (DeviceSample& device : now.devices) {
        const DeviceSample& same = same_device(before, device);
        carry(device.placement, same.placement);
        if (!now.need.has(Part::other_counters)) {
            carry_counts(device.counters, same.counters);
        }
        for (std::size_t at = 0; at < std::min(device.ports.size(), same.ports.size()); ++at) {
            carry_port(device.ports[at], same.ports[at], now.need);
        }
    }
    if (!now.need.has(Part::ethernet)) {
        now.interfaces = before.interfaces;
        now.ethernet = before.ethernet;
        now.card_data = before.card_data;
    }
    now.need.parts = for_whole_frame;
}

// A driver's own counters all come in one answer, and so are in every sample.
void add_late_rises(Blur& blur, const Counts& now, const Counts& before) {
    for (const Count& count : now.all) {
        const drivers::KnownCounter& counter = *count.counter;
        if (counter.meaning.error && counter.meaning.source == CounterSource::pma &&
            !rules::is_judged(counter)) {
            if (const Count* then = before.find(counter.name);
                then != nullptr && then->value != count.value) {
                blur.counters.insert(counter.name);
            }
        }
    }
}

Blur blur_between(const Sample& before, const Sample& now) {
    Blur blur;
    for (const DeviceSample& device : now.devices) {
        const DeviceSample& same = same_device(before, device);
        for (std::size_t at = 0; at < std::min(device.ports.size(), same.ports.size()); ++at) {
            add_late_rises(blur, device.ports[at].counters.or_empty(), same.ports[at].counters.or_empty());
        }
    }
    return blur;
}

void find_jobs(Shot& shot, const Sample& sample) {
    for (const DeviceSample& device : sample.devices) {
        if (device.objects.pds.error || device.objects.contexts.error || sample.owners.error) {
            shot.devices_in_doubt.push_back(device.device.name);
        }
        std::map<Job, std::map<ProcessId, const Process*>> jobs;
        const auto add = [&](const auto& objects) {
            for (const TrackedObject& object : objects.or_empty()) {
                if (const Process* process = text::process_of(object.owner, sample.owners.or_empty());
                    process != nullptr && process->job) {
                    jobs[*process->job][process->pid] = process;
                }
            }
        };
        add(device.objects.pds);
        add(device.objects.contexts);
        for (const auto& [job, processes] : jobs) {
            const auto uid = processes.begin()->second->uid;
            const bool has_one_user =
                std::ranges::all_of(processes, [&](const auto& each) { return each.second->uid == uid; });
            shot.jobs.push_back({.job = job.name,
                                 .cgroup = job.cgroup,
                                 .uid = has_one_user ? uid : std::nullopt,
                                 .processes = processes.size(),
                                 .device = device.device.name});
        }
    }
}

void add_counts(Shot& shot, const CounterSet& set) {
    JobTraffic& totals = shot.totals[set.device->name];
    model::add_to(totals.received_bytes, set.traffic.received_bytes);
    model::add_to(totals.sent_bytes, set.traffic.sent_bytes);
    for (const auto& total : {set.traffic.received_bytes, set.traffic.sent_bytes,
                              set.traffic.received_packets, set.traffic.sent_packets}) {
        shot.counts.emplace_back(set.device->name, total);
    }
    for (const Reading& reading : set.readings) {
        if (reading.error) {
            shot.counts.emplace_back(reading.name, reading.value);
        }
        if (reading.error == ErrorKind::retry && !reading.name.ends_with("bytes")) {
            model::add_to(totals.retries, reading.value);
        }
    }
}

}  // namespace

std::vector<CounterSet> counters_in(const Frame& frame, const DeviceSample& device) {
    return model::with_physical_errors(model::counters_of(device, frame.sample, frame.past), frame.sample,
                                       frame.past);
}

Shot Framer::shoot(const Sample& sample, const Sample& running, const Past& past, Duration interval) {
    Sample whole = for_recording(sample);
    carry_over(whole, last_);
    add_cables(whole, cables_);
    Shot shot{{whole, for_recording(past, sample.time.since_boot)}, interval};
    shot.has_all_errors = sample.need.has(Part::errors | Part::other_counters);
    if (!std::exchange(last_had_all_errors_, shot.has_all_errors) && shot.has_all_errors) {
        shot.blur = blur_between(last_, whole);
    }
    last_ = std::move(whole);
    find_jobs(shot, running);
    for (const DeviceSample& device : shot.frame.sample.devices) {
        for (const CounterSet& set : counters_in(shot.frame, device)) {
            add_counts(shot, set);
        }
    }
    return shot;
}

}  // namespace rdmafs::store
