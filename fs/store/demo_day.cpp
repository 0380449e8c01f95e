#include "fs/store/demo_day.hpp"

#include "formatters/when.hpp"
#include "fs/history/remember.hpp"
#include "fs/store/writer.hpp"

namespace rdmafs::store {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view failing_device = "mlx5_0";

// From the moment at which the link falls.
constexpr Duration job_begins = -70min;
constexpr Duration errors_begin = -5min;
constexpr Duration cable_replaced = 4min;
constexpr Duration watched_closely = 10min;

constexpr Duration long_interval = 20min;

class Story {
public:
    explicit Story(const Sample& present)
        : present_(present),
          fall_(text::parse_when("02:10", present.time.wall - watched_closely).value_or(text::When()).from) {}

    // The samples are in step with the story, at whatever time of day it is told.
    [[nodiscard]] WallTime beginning() const {
        const WallTime start_of_job = fall_ + job_begins;
        const Duration before = std::max<Duration>(start_of_job - (present_.time.wall - 24h), 2h);
        return start_of_job - (before / long_interval + 1) * long_interval;
    }

    [[nodiscard]] Duration interval_at(WallTime time) const {
        return time >= fall_ - watched_closely - long_interval && time < fall_ + watched_closely
                   ? 1min
                   : long_interval;
    }

    [[nodiscard]] Sample at(WallTime time) const {
        Sample sample = present_;
        sample.time = {time, TimePoint(time - beginning() + 1h)};
        sample.began = sample.time.since_boot;
        for (DeviceSample& device : sample.devices) {
            device.counters.value = counts_at(device.counters, sample.time, false);
            for (PortSample& port : device.ports) {
                set_back(port, sample.time, device.device.name == failing_device);
            }
        }
        return sample;
    }

    void add_job(Shot& shot, WallTime time) const {
        if (time - fall_ >= job_begins && time < fall_ && shot.totals.contains(std::string(failing_device))) {
            shot.jobs.push_back({"slurm:4242", "/system.slice/slurmstepd.scope/job_4242", 1001, 8,
                                 std::string(failing_device)});
        }
    }

private:
    // Of all the traffic until now. On the port that fails, most is the job's, and none passes while it is
    // down.
    [[nodiscard]] double share_of_traffic(WallTime time, bool fails) const {
        constexpr std::chrono::duration<double> uptime = std::chrono::days(9);
        constexpr double of_job = 0.9;
        const Duration since_fall = time - fall_;
        if (!fails) {
            return 1 - (present_.time.wall - time) / uptime;
        }
        const Duration down = cable_replaced - std::clamp(since_fall, Duration(), cable_replaced);
        const std::chrono::duration<double> rest_of_job = std::clamp(since_fall, job_begins, Duration());
        return 1 - of_job * (rest_of_job / job_begins) -
               (1 - of_job) * ((present_.time.wall - time - down) / uptime);
    }

    // The errors are cleared when the cable is replaced.
    [[nodiscard]] std::shared_ptr<const Counts> counts_at(const Got<Counts>& now, const Moment& then,
                                                          bool fails) const {
        constexpr std::uint64_t errors_in_a_minute = 9642;
        if (!now) {
            return nullptr;
        }
        const Duration since_fall = then.wall - fall_;
        Counts counts = *now;
        for (Count& count : counts.all) {
            const auto& [name, meaning] = *count.counter;
            count.taken = then.since_boot;
            if (count.value && !meaning.error && !meaning.gauge) {
                const double share = share_of_traffic(then.wall, fails);
                count.value = static_cast<std::uint64_t>(static_cast<double>(*count.value) * share);
            } else if (count.value && fails && name == "symbol_error" && since_fall > errors_begin &&
                       since_fall < cable_replaced) {
                *count.value +=
                    errors_in_a_minute *
                    static_cast<std::uint64_t>((std::min(since_fall, Duration()) - errors_begin) / 1min);
            }
        }
        return std::make_shared<const Counts>(std::move(counts));
    }

    void set_back(PortSample& port, const Moment& then, bool fails) const {
        if (port.link.or_empty().attributes.state == PortState::active) {
            port.counters.value = counts_at(port.counters, then, fails);
        }
        port.counters.taken = port.link.taken = then.since_boot;
        port.link_downs.clear();
        if (fails && port.link && then.wall >= fall_ && then.wall - fall_ < cable_replaced) {
            LinkState link = *port.link;
            link.attributes.state = PortState::down;
            link.attributes.physical_state = PhysicalState::polling;
            link.gigabits_per_second.reset();
            link.width = link.speed = std::nullopt;
            port.link = got(std::move(link), then.since_boot);
        }
    }

    const Sample& present_;
    WallTime fall_;
};

}  // namespace

Excerpt demo_day(const Sample& present, const Settings& settings) {
    const Story story(present);
    Excerpt excerpt;
    Writer writer(excerpt, {.boot = "5f0c6e2a-0d3b-4b7e-9a41-de30de30de30", .kernel = "6.12.0-demo"},
                  story.at(story.beginning()).time, {});
    Past past;
    Framer framer;
    framer.take_cables(present);
    const auto record = [&](WallTime time) {
        const Sample sample = story.at(time);
        for (const Event& event : remember(past, sample, settings).events) {
            writer.add(event, sample.time);
        }
        Shot shot = framer.shoot(sample, {}, past, story.interval_at(time));
        story.add_job(shot, time);
        writer.add(shot);
    };
    for (WallTime time = story.beginning(); time < present.time.wall; time += story.interval_at(time)) {
        record(time);
    }
    record(present.time.wall);
    writer.save_jobs();
    return excerpt;
}

}  // namespace rdmafs::store
