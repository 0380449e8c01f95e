#include "fs/queries/counter_names.hpp"

#include <algorithm>

namespace rdmafs::query {

std::vector<std::string> CounterNames::directories() const {
    if (!port) {
        return {"hw_counters"};
    }
    if (source == CounterSource::driver) {
        return {port_path(*port, "hw_counters")};
    }
    return {port_path(*port, "counters"), port_path(*port, "counters_ext")};
}

CounterNames::Answer CounterNames::run(HostAccess& host) const {
    return host.in_directory_of(device, [&](const std::string& device_directory) {
        Answer answer{.is_fixed = device_is_fixed};
        for (const std::string& directory : directories()) {
            for (const FileInfo& file : host.files_in(join_path(device_directory, directory))) {
                if (file.type != FileInfo::Type::directory && file.name != lifespan_file &&
                    std::ranges::count(answer.counters, file.name, &Counter::name) == 0) {
                    answer.counters.push_back({file.name,
                                               drivers::meaning_of(*driver, source, file.name),
                                               {device, join_path(directory, file.name)}});
                }
            }
        }
        answer.is_fixed &= !port || !answer.counters.empty();  // the device may be on its way out
        return answer;
    });
}

}  // namespace rdmafs::query
