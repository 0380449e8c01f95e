#include "fs/tree/asking.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

// Where the reports stand in the tree.
namespace rdmafs::tree {
namespace {

using text::Format;

Condition is_served(const model::Report& report) {
    if (report.served_if == nullptr) {
        return {};
    }
    return [&report](Request& request, const Location&) {
        // The pools hold every tenant's regions.
        return ask::features(request).*report.served_if &&
               (report.parts != Part::frmr_pools || !request.context.settings.cgroup);
    };
}

Children report_file(const model::Report& report, Format format = Format::aligned) {
    return named(file_name_of(report.path, format), rendered(report, format), is_served(report));
}

}  // namespace

Layout report_files(std::span<const model::Report> reports, Format format) {
    return list_of(reports, [=](const model::Report& report) { return report_file(report, format); });
}

Layout other_reports() {
    Layout files{hidden(verdict_file, rendered(model::report_at(verdict_file)))};
    for (const char* path : {cm_file, "status", "reason"}) {
        files.push_back(report_file(model::report_at(path)));
    }
    // A directory for each, because node_exporter takes every file of the directories that it is given.
    for (const char* path : {"metrics/rdma.prom", "metrics-cables/cables.prom",
                             "metrics-ethernet/ethernet.prom", "metrics-jobs/jobs.prom"}) {
        const model::Report& report = model::report_at(path);
        files.push_back(
            named(std::string(parent_path(path)), directory({report_file(report)}), is_served(report)));
    }
    return files;
}

}  // namespace rdmafs::tree
