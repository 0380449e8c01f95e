#pragma once

#include "formatters/rows/health.hpp"
#include "fs/reports/engine.hpp"

namespace rdmafs::report {

// Reads what the rules judge, and no more. It never fails: what cannot be read is a finding.
// The findings then stand in the history, and each that came or went is an event.
Verdict verdict(Request& request);

// What the verdict needs beyond a device's links and counters.
void ask_ahead_for_verdict(Request& request, const Device& device);

}  // namespace rdmafs::report
