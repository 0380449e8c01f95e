#pragma once

#include "fs/model/health/node_facts.hpp"
#include "fs/sample/settings.hpp"

// The health checks, as pure functions. rdmafs-health(7) says where each threshold comes from.
//
// A finding is critical on evidence that something which was in use, or was meant to be, no longer works. It
// is a warning on evidence that it works worse than this node was built to, or has been seen to. Anything
// else is a note.
namespace rdmafs::rules {

// The past has been told of the sample. A finding that stood in its verdict keeps its time.
Verdict judge(const Sample& sample, const Past& past, const Settings& settings);

// The worst first.
void sort_findings(Findings& findings);

// That of the worst. Notes do not count.
Status status_by(const Findings& findings);

// What makes two findings the same one. A card that has gone may have left its name to another.
inline auto key_of(const Finding& finding) {
    return std::tuple(finding.device.value_or(finding.expected), finding.port, finding.check,
                      finding.pci_address);
}

}  // namespace rdmafs::rules
