#include "fs/model/reports.hpp"

#include "formatters/reports.hpp"
#include "fs/model/cables.hpp"
#include "fs/model/health/acceptances.hpp"
#include "fs/model/health/rules.hpp"
#include "fs/model/inventory.hpp"
#include "fs/model/rows.hpp"
#include "fs/sample/encoding.hpp"

namespace rdmafs::model {
namespace {

using text::Format;

constexpr Part for_links = Part::state | Part::rate | Part::names | Part::representors;
constexpr Part for_jobs = for_usage | Part::identity | objects_of_kind<QpCounter>() | Part::charges;
constexpr Part for_metrics = for_links | for_verdict | all_counters | Part::modes | Part::summary;

template <class Rows, class Write>
Report report(std::string path, Part parts, Rows rows, Write write, bool Features::*served_if = nullptr) {
    constexpr bool uses_past = std::is_invocable_v<Rows, const Sample&, const Past&>;
    const auto compute = [=](const Sample& sample, [[maybe_unused]] const Past& past, Format format) {
        if (sample.unlisted) {
            throw Error(*sample.unlisted);
        }
        if constexpr (uses_past) {
            return write(format, rows(sample, past));
        } else {
            return write(format, rows(sample));
        }
    };
    return {std::move(path), parts, compute, uses_past, false, served_if};
}

Report judging(Report report) {
    report.judges_devices = true;
    return report;
}

// It never fails: what cannot be read is a finding.
Report of_verdict(std::string path, std::string (*write)(Format, const Verdict&)) {
    const auto compute = [write](const Sample&, const Past& past, Format format) {
        return write(format, past.verdict);
    };
    return {std::move(path), for_verdict, compute, true, true};
}

std::string status_line(Format /*format*/, const Verdict& verdict) {
    return std::string(name_of(verdict.status)) + '\n';
}

DeviceMetrics metrics_of(const DeviceSample& device, const Sample& sample, const Past& past) {
    DeviceMetrics row{adapter_of(device),
                      !errno_of(device),
                      links_of(device, sample),
                      counters_of(device, sample, past),
                      {},
                      object_counts(device),
                      node_guid_of(device)};
    for (const PortSample& port : device.ports) {
        if (port.mode && port.counts()) {
            row.modes.push_back({port.number, *port.mode});
        }
    }
    return row;
}

Metrics metrics(const Sample& sample, const Past& past) {
    return {past.verdict, sample.devices.size(),
            [&](std::size_t at) { return metrics_of(sample.devices[at], sample, past); }};
}

// In the order of tree::files_of_verdict, and then what they were computed from.
std::string texts_of_verdict(Format format, const Frame& frame) {
    const Verdict& verdict = frame.past.verdict;
    return status_line(format, verdict) + '\0' + text::reason(verdict) + '\0' +
           text::health_table(Format::aligned, verdict) + '\0' + text::health_table(Format::json, verdict) +
           '\0' + text::prometheus_metrics(metrics(frame.sample, frame.past)) + '\0' + encode(frame);
}

Frame frame_to_share(const Sample& sample, const Past& past) {
    return {without_secrets(sample), without_secrets(past)};
}

template <class Object>
struct Objects {
    Inventory<Object> inventory;
    const Processes& owners;
    text::NetdevFinder netdevs;

    static Objects in(const Sample& sample) {
        return {model::inventory<Object>(sample), sample.owners.or_empty(), model::netdevs(sample)};
    }
};

std::span<const Report> other_reports() {
    constexpr Part connections = objects_of_kind<CmId>() | Part::cm_interfaces;
    static const std::vector<Report> all{
        report(
            "cm", connections, Objects<CmId>::in,
            [](Format, const Objects<CmId>& rows) { return text::cm_table(rows.inventory, rows.netdevs); },
            CmId::kind.served_if),
        of_verdict("status", status_line),
        of_verdict("reason", [](Format, const Verdict& verdict) { return text::reason(verdict); }),
        judging(report("metrics/rdma.prom", for_metrics, metrics,
                       [](Format, const Metrics& rows) { return text::prometheus_metrics(rows); })),
        judging(report("metrics-cables/cables.prom", for_cables, cable_metrics, text::cable_metrics)),
        judging(report("metrics-ethernet/ethernet.prom", Part::ethernet, ethernet, text::ethernet_metrics)),
        judging(report("metrics-jobs/jobs.prom", for_jobs, jobs, text::job_metrics, &Features::qps)),
        judging(report(".verdict", for_metrics, frame_to_share, texts_of_verdict)),
        {"accept", for_verdict,
         [](const Sample&, const Past& past, Format) { return rules::accept_text(past.acceptances); }, true,
         true},
        report("counter_bindings", objects_of_kind<QpCounter>(), inventory<QpCounter>, text::bindings_table),
    };
    return all;
}

}  // namespace

std::span<const Report> node_tables() {
    static const std::vector<Report> all{
        of_verdict("health", text::health_table),
        report("adapters", Part::identity | Part::parents, adapters, text::adapters_table),
        report("links", for_links | Part::representors_rates | Part::numa | Part::partitions, links,
               text::links_table),
        report("topology", Part::numa | Part::path | Part::pci | Part::card_data, topology,
               text::topology_table),
        report("ethernet", Part::ethernet, ethernet, text::ethernet_table),
        report("cables", for_cables | Part::physical_afresh, cables, text::cables_table),
        report("gids", Part::gids, gids, text::gids_table),
        report("counters", all_counters, counters, text::counters_table),
        report("traffic", Part::traffic | Part::idle_counters, traffic, text::traffic_table),
        report("errors", Part::errors | Part::idle_counters, errors, text::errors_table),
        report("processes", for_usage | Part::identity_if_used, processes, text::process_table,
               &Features::qps),
        report("jobs", for_jobs, jobs, text::job_table, &Features::qps),
        report(
            "peers", objects_of_kind<CmId>() | Part::owners_jobs, Objects<CmId>::in,
            [](Format format, const Objects<CmId>& rows) {
                return text::peer_table(format, rows.inventory, rows.owners);
            },
            CmId::kind.served_if),
    };
    return all;
}

std::span<const Report> resource_tables() {
    static const std::vector<Report> all = [] {
        std::vector<Report> reports{report("resources/summary", Part::summary | Part::maxima, summaries,
                                           text::summary_table, &Features::qps)};
        ResourceKinds::each([&]<class Object>() {
            const auto write = [](Format format, const Objects<Object>& rows) {
                return text::resource_table(format, rows.inventory, {rows.owners, rows.netdevs});
            };
            constexpr Part surroundings =
                Part::owners | (std::is_same_v<Object, CmId> ? Part::cm_interfaces : Part::none);
            reports.push_back(report(join_path("resources", Object::kind.name),
                                     objects_of_kind<Object>() | surroundings, Objects<Object>::in, write,
                                     Object::kind.served_if));
        });
        reports.push_back(report("resources/frmr_pools", Part::frmr_pools, inventory<FrmrPool>,
                                 text::frmr_pools_table, &Features::frmr_pools));
        return reports;
    }();
    return all;
}

const Report& report_at(std::string_view path) {
    for (const std::span<const Report> reports : {node_tables(), resource_tables(), other_reports()}) {
        if (const auto found = std::ranges::find(reports, path, &Report::path); found != reports.end()) {
            return *found;
        }
    }
    throw Error::system(ENOENT, path);
}

std::string judge_anew(std::string_view encoded_frame, const Settings& settings) {
    Frame frame = decode_frame(encoded_frame);
    Criteria& criteria = frame.past.criteria;
    criteria.expectations = settings.expectations.empty() ? criteria.expectations : settings.expectations;
    criteria.ignored.insert(criteria.ignored.end(), settings.ignored.begin(), settings.ignored.end());
    frame.past.verdict = rules::judge(
        frame.sample, frame.past,
        {.is_brief = criteria.is_brief, .expectations = criteria.expectations, .ignored = criteria.ignored});
    return texts_of_verdict(Format::aligned, frame);
}

text::ColumnRoles column_roles() {
    std::string headings = text::events_table(Format::roles, {}) + text::gaps_table(Format::roles, {}) +
                           text::bindings_table(Format::roles, {}) + text::boots_table(Format::roles, {}) +
                           text::job_runs_table(Format::roles, {}) + text::timeline_table(Format::roles, {}) +
                           text::coverage_table(Format::roles, {}) +
                           text::errors_over_span_table(Format::roles, {});
    for (const std::span<const Report> reports : {node_tables(), resource_tables()}) {
        for (const Report& each : reports) {
            headings += each.text({}, {}, Format::roles);
        }
    }
    return text::parse_roles(headings);
}

}  // namespace rdmafs::model
