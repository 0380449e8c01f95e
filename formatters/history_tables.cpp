#include "formatters/reports.hpp"

namespace rdmafs::text {

using enum ColumnRole;

std::string boots_table(Format format, const std::vector<BootRun>& boots) {
    const Columns<BootRun> columns{
        {"BOOT", unique, member<&BootRun::id>},
        {"FROM", unique, member<&BootRun::from>},
        {"TO", unique, member<&BootRun::to>},
        {"KERNEL", setting, member<&BootRun::kernel>},
        {"ADAPTERS", setting, member<&BootRun::adapters>},
        {"END", unique,
         [](const BootRun& row) {
             return row.ended_in_order ? Cell(*row.ended_in_order ? "shutdown" : "crash") : Cell();
         }},
    };
    return render(format, columns, boots);
}

std::string job_runs_table(Format format, const std::vector<JobRun>& runs) {
    const Columns<JobRun> columns{
        {"JOB", owner, member<&JobRun::job>},
        {"DEV", key, member<&JobRun::device>},
        {"FROM", unique, member<&JobRun::from>},
        {"TO", unique, member<&JobRun::to>},
        {"RX_BYTES", counter, member<&JobRun::traffic, &JobTraffic::received_bytes>},
        {"TX_BYTES", counter, member<&JobRun::traffic, &JobTraffic::sent_bytes>},
        {"RETRIES", counter, member<&JobRun::traffic, &JobTraffic::retries>},
        {"WORST", unique, member<&JobRun::worst>},
    };
    return render(format, columns, runs);
}

std::string timeline_table(Format format, const std::vector<TimelinePoint>& points) {
    const Columns<TimelinePoint> columns{
        {"TIME", key, member<&TimelinePoint::time>},
        {"DEV", key, member<&TimelinePoint::device>},
        {"PORT", key, member<&TimelinePoint::port>},
        {"STATE", setting, member<&TimelinePoint::state>},
        {"RX_BYTES_PER_S", unique, member<&TimelinePoint::rates, &TrafficRates::received_bytes_per_second>},
        {"TX_BYTES_PER_S", unique, member<&TimelinePoint::rates, &TrafficRates::sent_bytes_per_second>},
        {"WAIT_PER_S", unique, member<&TimelinePoint::waits_per_second>},
        {"ERRORS", counter, member<&TimelinePoint::errors>},
    };
    return render(format, columns, points);
}

std::string coverage_table(Format format, const std::vector<Coverage>& periods) {
    const Columns<Coverage> columns{
        {"FROM", unique, member<&Coverage::from>},
        {"TO", unique, member<&Coverage::to>},
        {"SAMPLES", unique, member<&Coverage::samples>},
        {"MISSING_S", unique,
         [](const Coverage& row) -> Cell { return std::chrono::duration<double>(row.missing).count(); }},
    };
    return render(format, columns, periods);
}

}  // namespace rdmafs::text
