#include "fs/drivers/name_map.hpp"

#include "formatters/parse.hpp"

namespace rdmafs::drivers {

std::vector<std::string_view> names_in(std::string_view list) {
    return list.empty() ? std::vector<std::string_view>() : text::split(list, ' ');
}

// fnmatch(3) would need a copy of each name, to end it with a NUL.
bool matches(std::string_view pattern, std::string_view name) {
    for (; !pattern.empty(); pattern.remove_prefix(1), name.remove_prefix(1)) {
        if (pattern.front() == '*') {
            for (std::size_t skipped = 0; skipped <= name.size(); ++skipped) {
                if (matches(pattern.substr(1), name.substr(skipped))) {
                    return true;
                }
            }
            return false;
        }
        if (name.empty() || (pattern.front() != '?' && pattern.front() != name.front())) {
            return false;
        }
    }
    return name.empty();
}

}  // namespace rdmafs::drivers
