#include "fs/queries/settings.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace rdmafs {

bool Settings::admits(const std::string& device_name) const {
    const auto matches = [&](const std::string& glob) {
        return fnmatch(glob.c_str(), device_name.c_str(), 0) == 0;
    };
    return (include.empty() || std::any_of(include.begin(), include.end(), matches)) &&
           std::none_of(exclude.begin(), exclude.end(), matches);
}

}  // namespace rdmafs
