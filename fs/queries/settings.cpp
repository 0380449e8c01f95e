#include "fs/queries/settings.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "formatters/numbers.hpp"

namespace rdmafs {

std::string Expectation::text() const {
    return std::to_string(ports) + (gigabits_per_second ? 'x' + text::decimal(*gigabits_per_second) : "");
}

bool Exemption::covers(const std::string& check_name, const std::optional<std::string>& device_name) const {
    return fnmatch(check.c_str(), check_name.c_str(), FNM_CASEFOLD) == 0 &&
           (!device || fnmatch(device->c_str(), device_name.value_or("-").c_str(), FNM_CASEFOLD) == 0);
}

bool Settings::admits(const std::string& device_name) const {
    const auto matches = [&](const std::string& glob) {
        return fnmatch(glob.c_str(), device_name.c_str(), 0) == 0;
    };
    return (include.empty() || std::any_of(include.begin(), include.end(), matches)) &&
           std::none_of(exclude.begin(), exclude.end(), matches);
}

}  // namespace rdmafs
