#pragma once

#include "fs/queries/settings.hpp"

// The values of expect= and ignore=. Each throws a UsageError.
namespace rdmafs {

Expectation parse_expectation(std::string_view value);
Exemption parse_exemption(std::string_view value);

}  // namespace rdmafs
