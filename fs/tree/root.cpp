#include "formatters/escape.hpp"
#include "formatters/values.hpp"
#include "fs/tree/asking.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

namespace rdmafs::tree {
namespace {

std::vector<Member> devices(Request& request, const Location& /*location*/) {
    return list_of(ask::devices(request), [](const Device& device) {
        return Member{device.name, [index = device.index](Location& location) { location = {index}; }};
    });
}

std::vector<Member> device_names(Request& request, const Location& /*location*/) {
    return list_of(ask::devices(request), [](const Device& device) { return Member{device.name}; });
}

Declaration links_to_devices(const std::string& tree) {
    const auto target = [tree](Request&, const Location& location) {
        return tree + '/' + devices_directory + '/' + text::file_name(location.name);
    };
    return directory({family(device_names, link(target), Lifetime::brief)});
}

const SystemSettings& system(Request& request, const Location& /*location*/) {
    return request.ask(query::System{});
}

Layout joined(Layout first, const Layout& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Declaration root_directory() {
    return directory(joined(
        {
            events_table(text::Format::aligned),
            event_logs(),
            accept_file(),
            history_directory(),
            named(devices_directory, directory({family(devices, device_directory(), Lifetime::brief)})),
            named("class", directory({named("infiniband", links_to_devices("../.."))})),
            named("resources", directory(report_files(model::resource_tables())), kernel_has(&Features::qps)),
            named("json", directory(joined(
                              joined(report_files(model::resource_tables(), text::Format::json),
                                     report_files(model::node_tables(), text::Format::json)),
                              {events_table(text::Format::json), incomplete_table(text::Format::json)}))),
            named("system", directory({
                                attribute("netns_mode", system, &SystemSettings::netns_mode, text::name),
                                attribute("copy_on_fork", system, &SystemSettings::copy_on_fork, text::name),
                                attribute("privileged_qkey_mode", system,
                                          &SystemSettings::privileged_qkey_mode, text::name),
                                attribute("monitor_mode", system, &SystemSettings::monitor_mode, text::name),
                            })),
            named("daemon", daemon_directory()),
            hidden(run_class_directory, links_to_devices(std::string("/proc/") + run_tree_directory)),
            hidden(run_saved_directory, directory({}),
                   [](Request& request, const Location&) { return request.context.host.replaces_sysfs; }),
            sysfs_copy(),
        },
        joined(report_files(model::node_tables()), other_reports())));
}

}  // namespace

const Node& root(const Host& host) {
    static const Declaration of_queries = root_directory();
    static const Declaration of_recording = replayed_root();
    static const Node asked{.declaration = &of_queries, .permissions = 0755};
    static const Node replayed{.declaration = &of_recording, .permissions = 0755};
    return host.recording ? replayed : asked;
}

}  // namespace rdmafs::tree
