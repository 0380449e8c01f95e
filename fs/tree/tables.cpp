#include "formatters/cm_table.hpp"
#include "formatters/prometheus.hpp"
#include "formatters/report_tables.hpp"
#include "fs/state/survey/counters.hpp"
#include "fs/state/survey/health.hpp"
#include "fs/state/survey/inventory.hpp"
#include "fs/state/survey/links.hpp"
#include "fs/state/survey/owners.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

// A table is gathered on the loop's thread, from the cache, and formatted on a worker.
namespace rdmafs::tree {
namespace {

using text::Format;
using ShowTable = std::function<Text(View&, const Place&, Format)>;

Entry table_file(std::string_view name, Format format, const ShowTable& show, Condition exists = {}) {
    return named(std::string(name) + (format == Format::json ? ".json" : ""),
                 table([show, format](View& view, const Place& place) { return show(view, place, format); }),
                 std::move(exists));
}

template <class Object>
std::pair<Inventory<Object>, text::NetdevFinder> gather(View& view, const Place& place) {
    std::pair<Inventory<Object>, text::NetdevFinder> found;
    view.together(
        [&] { found.first = survey::inventory<Object>(view, place.device); },
        [&] { found.second = std::is_same_v<Object, CmId> ? survey::netdevs(view) : text::NetdevFinder(); });
    return found;
}

template <class Object>
Entry resource_table(Format format) {
    const auto show = [](View& view, const Place& place, Format as) {
        return view.render([as, found = gather<Object>(view, place)](Probe& probe) {
            std::set<ThreadId> owners;
            for (const DeviceObjects<Object>& on : found.first) {
                survey::add_owners(owners, on.objects);
            }
            return text::resource_table(as, found.first,
                                        {survey::look_up(probe, owners, ProcessDetail::name), found.second});
        });
    };
    return table_file(Object::kind.name, format, show, kernel_has(Object::kind.served_if));
}

template <class Rows>
ShowTable report(Rows (*survey)(View&), std::string (*formatter)(Format, const Rows&)) {
    return [=](View& view, const Place&, Format format) {
        return view.render([=, rows = survey(view)](Probe&) { return formatter(format, rows); });
    };
}

Text summary(View& view, const Place& place, Format format) {
    return view.render([format, rows = survey::summaries(view, place.device)](Probe&) {
        return text::summary_table(format, rows);
    });
}

Text processes(View& view, const Place& /*place*/, Format format) {
    return view.render([format, holdings = survey::holdings(view)](Probe& probe) {
        std::set<ThreadId> owners;
        for (const DeviceHoldings& on : holdings) {
            on.each_kind([&](auto objects) { survey::add_owners(owners, objects); });
        }
        return text::process_table(format, holdings,
                                   survey::look_up(probe, owners, ProcessDetail::name_and_cgroup));
    });
}

Text events(View& view, const Place& /*place*/, Format format) {
    const Journal& journal = view.state.journal;
    return view.render(
        [format, history = journal.events()](Probe&) { return text::events_table(format, history); },
        journal.events_recorded());
}

}  // namespace

Entry cm_table() {
    const auto show = [](View& view, const Place& place) {
        return view.render([found = gather<CmId>(view, place)](Probe&) {
            return text::cm_table(found.first, found.second);
        });
    };
    return named(cm_file, table(show), kernel_has(CmId::kind.served_if));
}

Entry metrics_directory() {
    const auto show = [](View& view, const Place&) {
        return view.render(
            [devices = survey::health(view)](Probe&) { return text::prometheus_metrics(devices); });
    };
    return named("metrics", directory({named("rdma.prom", table(show))}));
}

Entries resource_tables(Format format) {
    const auto of_kinds =
        ResourceKinds::map([format]<class Object>() { return resource_table<Object>(format); });
    Entries entries{table_file("summary", format, summary, kernel_has(&Features::qps))};
    entries.insert(entries.end(), of_kinds.begin(), of_kinds.end());
    return entries;
}

Entries report_tables(Format format) {
    return {
        table_file("links", format, report(survey::links, text::links_table)),
        table_file("gids", format, report(survey::gids, text::gids_table)),
        table_file("counters", format, report(survey::counters, text::counters_table)),
        table_file("traffic", format, report(survey::traffic, text::traffic_table)),
        table_file("errors", format, report(survey::counters, text::errors_table)),
        table_file("processes", format, processes, kernel_has(&Features::qps)),
        table_file("events", format, events),
    };
}

}  // namespace rdmafs::tree
