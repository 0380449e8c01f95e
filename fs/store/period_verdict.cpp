#include "formatters/reports.hpp"
#include "fs/model/health/rules.hpp"
#include "fs/model/health/worsening.hpp"
#include "fs/store/period.hpp"

namespace rdmafs::store {

std::vector<Record> Period::verdict_records() const {
    const auto standing = records_.at_or_before(Kind::verdict, first_.tick);
    if (!standing) {
        throw Error(EBADMSG, "a verdict is missing from the history");
    }
    return records_.all(Kind::verdict, standing->last, last_.tick);
}

// It needs no sample.
Status Period::status() {
    if (sight_.settings.hides_devices()) {
        return verdict().status;
    }
    Status worst = Status::ok;
    for (const Record& record : verdict_records()) {
        const Status each = unpack<Verdict>(record.data).status;
        worst = is_worse(each, worst) ? each : worst;
        sight_.on_progress();
    }
    return worst == Status::ok && has_gaps() ? Status::unknown : worst;
}

std::string Period::reason() {
    const Verdict all = verdict();
    return all.status == Status::unknown && has_gaps()
               ? "unknown: some of that time was not recorded; look at the when file\n"
               : text::reason(all);
}

// Each finding of a span is given at its worst.
Verdict Period::verdict() {
    Verdict all = frame_at(last_.tick).past.verdict;
    for (const Record& record : is_moment_ ? std::vector<Record>() : verdict_records()) {
        const auto each = unpack<Verdict>(record.data);
        all.status = is_worse(each.status, all.status) ? each.status : all.status;
        for (const Finding& finding : each.findings) {
            const auto same = std::ranges::find(all.findings, rules::key_of(finding), rules::key_of);
            Finding& kept = same != all.findings.end() ? *same : all.findings.emplace_back(finding);
            if (finding.severity <= kept.severity) {
                kept = finding.severity < kept.severity ? finding : rules::worst_of(kept, finding);
            }
        }
        sight_.on_progress();
    }
    std::erase_if(all.findings, [&](const Finding& each) { return !admits(each.device); });
    rules::sort_findings(all.findings);
    const Status worst = rules::status_by(all.findings);
    all.status =
        worst == Status::ok && (all.status == Status::unknown || has_gaps()) ? Status::unknown : worst;
    return all;
}

}  // namespace rdmafs::store
