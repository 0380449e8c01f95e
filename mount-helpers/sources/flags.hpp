#pragma once

#include <optional>

#include "mount-helpers/common/program.hpp"

namespace rdmafs {

// The arguments of a program that reads sources. Each has --when, and one switch of its own.
struct SourceFlags {
    SourceFlags(const Program& program, const Arguments& arguments, const char* own_switch) {
        constexpr const char* a_time = "a time, such as 02:10, -2h..now or slurm:4242";
        const auto take_time = [this](const char* value) {
            if (when.emplace(value).empty()) {
                throw UsageError(std::string("--when needs ") + a_time);
            }
        };
        operands = parse_flags(
            program, arguments,
            {{"when", Flag::Value::required, take_time, a_time}, switch_flag(own_switch, has_switch)});
    }

    std::optional<std::string> when;
    bool has_switch = false;
    Arguments operands;
};

}  // namespace rdmafs
