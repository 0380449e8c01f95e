#pragma once

#include <string>
#include <string_view>

namespace rdmafs {

struct Job {
    std::string name;
    std::string cgroup;  // the one that holds all of it

    auto operator<=>(const Job&) const = default;
};

namespace text {

// From a cgroup's path alone, of version 1 or 2. A path that names no job is its own name.
Job job_in(std::string_view cgroup);

// Whether it is that cgroup, or one below it.
bool is_within(std::string_view cgroup, std::string_view ancestor);

}  // namespace text
}  // namespace rdmafs
