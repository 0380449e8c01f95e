#include "formatters/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "netlink/lists.hpp"

namespace rdmafs {
namespace {

constexpr const char* no_serial = "-";

std::string join_unless_alike(const std::vector<std::string>& values) {
    const bool are_alike = std::ranges::count(values, values.front()) == std::ssize(values);
    return are_alike ? values.front() : fmt::format("{}", fmt::join(values, between_causes));
}

std::optional<std::string> known_serial(std::string serial) {
    return serial == no_serial ? std::nullopt : std::optional(std::move(serial));
}

std::string share_of(std::string_view value, std::size_t cause) {
    const auto shares = causes_in(value);
    return std::string(shares[std::min(cause, shares.size() - 1)]);
}

}  // namespace

Finding joined(std::span<const Finding> causes) {
    Finding all = causes.front();
    all.found = fmt::format("{}", fmt::join(list_of(causes, &Finding::found), between_causes));
    all.expected = join_unless_alike(list_of(causes, &Finding::expected));
    all.cable_serial = known_serial(join_unless_alike(
        list_of(causes, [](const Finding& each) { return each.cable_serial.value_or(no_serial); })));
    return all;
}

Finding joined_at_worst(std::vector<Finding> causes) {
    const Severity worst = std::ranges::min_element(causes, {}, &Finding::severity)->severity;
    std::erase_if(causes, [&](const Finding& each) { return each.severity != worst; });
    return worst == Severity::note ? causes.front() : joined(causes);
}

std::vector<Finding> causes_of(const Finding& finding) {
    std::vector<Finding> causes;
    for (const std::string_view found : causes_in(finding.found)) {
        Finding cause = finding;
        cause.found = found;
        cause.expected = share_of(finding.expected, causes.size());
        cause.cable_serial = known_serial(share_of(finding.cable_serial.value_or(no_serial), causes.size()));
        causes.push_back(std::move(cause));
    }
    return causes;
}

std::vector<std::string_view> causes_in(std::string_view found) {
    std::vector<std::string_view> causes;
    for (auto end = found.find(between_causes); end != std::string_view::npos;
         end = found.find(between_causes)) {
        causes.push_back(found.substr(0, end));
        found.remove_prefix(end + between_causes.size());
    }
    causes.push_back(found);
    return causes;
}

}  // namespace rdmafs
