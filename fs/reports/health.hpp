#pragma once

#include "formatters/rows/health.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

// Reads what the rules judge, and no more. It never fails: what cannot be read is a finding.
// The findings then stand in the history, and each that came or went is an event.
Verdict verdict(Request& request);

}  // namespace rdmafs::report
