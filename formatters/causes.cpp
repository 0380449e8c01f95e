#include "fs/model/health/causes.hpp"

#include <algorithm>

namespace rdmafs::rules {
namespace {

// It needs no quotes in a shell, where FOUND is pasted into a line for `accept`.
constexpr std::string_view between_causes = ",and,";

}  // namespace

Finding combined(std::span<const Finding> causes) {
    const auto first = std::ranges::min_element(causes, {}, &Finding::severity);
    Finding all = *first;
    bool expect_alike = true;
    for (const Finding& each : std::span(first + 1, causes.end())) {
        if (each.severity == all.severity && each.severity != Severity::note) {
            all.found.append(between_causes).append(each.found);
            all.expected.append(between_causes).append(each.expected);
            all.cable_serial = each.cable_serial == all.cable_serial ? all.cable_serial : std::nullopt;
            expect_alike &= each.expected == first->expected;
        }
    }
    all.expected = expect_alike ? first->expected : all.expected;
    return all;
}

std::vector<std::string_view> causes_in(std::string_view value) {
    std::vector<std::string_view> causes;
    for (auto end = value.find(between_causes); end != std::string_view::npos;
         end = value.find(between_causes)) {
        causes.push_back(value.substr(0, end));
        value.remove_prefix(end + between_causes.size());
    }
    causes.push_back(value);
    return causes;
}

}  // namespace rdmafs::rules
