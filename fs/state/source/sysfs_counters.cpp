#include "fs/state/source/sysfs_counters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formatters/names.hpp"
#include "formatters/parse.hpp"
#include "fs/state/source/sysfs_query.hpp"

namespace rdmafs::source {
namespace {

// Counters that one kind of hardware query reads. Each failure may be a line in the kernel's log, so a
// group that has only failed is not asked for the rest.
struct CounterGroup {
    static constexpr int failures_to_give_up = 2;

    int failures = 0;
    bool any_read = false;
};

template <class Wanted>
Timed<Readings> read_counters(Probe& probe, const std::vector<std::string>& directories,
                              Reading::Source source, const Wanted& wanted) {
    Readings readings;
    CounterGroup traffic;
    CounterGroup others;
    std::optional<Error> failure;
    for (const std::string& directory : directories) {
        for (const FileInfo& file : files_in(probe, directory)) {
            if (file.type == FileInfo::Type::directory || !wanted(file.name) ||
                text::find_reading(readings, file.name)) {
                continue;
            }
            Reading& reading = readings.emplace_back(Reading{file.name, std::nullopt, source, true});
            CounterGroup& group =
                source == Reading::Source::pma && text::is_pma_traffic(file.name) ? traffic : others;
            try {
                if (group.any_read || group.failures < CounterGroup::failures_to_give_up) {
                    reading.value =
                        text::parse_number(read_contents(probe, "", join_path(directory, file.name)).bytes);
                    reading.failed = false;
                    group.any_read = true;
                }
            } catch (const Error& error) {
                ++group.failures;
                failure = failure.value_or(Error(error.code(), file.name + ": " + error.what()));
            }
        }
    }
    if (failure && !traffic.any_read && !others.any_read) {
        throw Error(*failure);
    }
    probe.setback = failure;
    return {std::move(readings), probe.environment.now()};
}

}  // namespace

const Timed<Readings>& pma_counters(View& view, const Device& device, PortNumber port,
                                    PmaSelection selection) {
    const auto wanted = [selection](std::string_view name) {
        const auto traffic = text::pma_traffic_counters();
        return selection == PmaSelection::all ||
               (selection == PmaSelection::traffic ? std::count(traffic.begin(), traffic.end(), name) > 0
                                                   : name == "link_downed");
    };
    const std::string topic = fmt::format(
        "port {} {}", raw(port),
        text::nth_name({"counters", "traffic counters", "link_downed"}, static_cast<unsigned>(selection)));
    return ask_sysfs(
        view, {&device, topic, Lane::counters}, [port, wanted](Probe& probe, const std::string& directory) {
            const std::string counters = join_path(directory, port_path(port, "counters"));
            return read_counters(probe, {counters, counters + "_ext"}, Reading::Source::pma, wanted);
        });
}

const Timed<Readings>& sysfs_hw_counters(View& view, const Device& device, std::optional<PortNumber> port) {
    const std::string path = port ? port_path(*port, "hw_counters") : "hw_counters";
    return ask_sysfs(view, {&device, path + "/*", Lane::counters},
                     [path](Probe& probe, const std::string& directory) {
                         return read_counters(probe, {join_path(directory, path)}, Reading::Source::driver,
                                              [](std::string_view name) { return name != "lifespan"; });
                     });
}

int sysfs_errno(View& view, const Device& device, const std::string& path) {
    const Question question{&device, "errno of " + std::string(parent_path(path)), Lane::counters,
                            Keep::long_term};
    return ask_sysfs(view, question, [path](Probe& probe, const std::string& directory) {
        try {
            read_contents(probe, directory, path);
            return EINVAL;
        } catch (const Error& error) {
            return error.code();
        }
    });
}

}  // namespace rdmafs::source
