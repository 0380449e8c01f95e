#include "fs/sample/settings.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "formatters/numbers.hpp"

namespace rdmafs {
namespace {

// A name matches itself, even if it holds characters that are special in a glob.
bool matches_glob(const std::string& glob, const std::string& name, int flags) {
    return glob == name || fnmatch(glob.c_str(), name.c_str(), flags) == 0;
}

}  // namespace

std::string Expectation::text() const {
    return std::to_string(ports) + (gigabits_per_second ? 'x' + text::decimal(*gigabits_per_second) : "");
}

bool Selector::covers(const Finding& finding) const {
    const auto matches = [](const std::string& glob, const std::string& name) {
        return matches_glob(glob, name, FNM_CASEFOLD);
    };
    return matches(check, finding.check) &&
           (!place || matches(*place, finding.device.value_or("-")) ||
            (finding.pci_address && matches(*place, *finding.pci_address))) &&
           (!port || (finding.port && matches(*port, std::to_string(raw(*finding.port)))));
}

std::string Selector::text() const {
    return check + (place ? '@' + *place : "") + (port ? '/' + *port : "");
}

bool Settings::admits(const std::string& device_name) const {
    const auto matches = [&](const std::string& glob) { return matches_glob(glob, device_name, 0); };
    return (include.empty() || std::ranges::any_of(include, matches)) &&
           std::ranges::none_of(exclude, matches);
}

}  // namespace rdmafs
