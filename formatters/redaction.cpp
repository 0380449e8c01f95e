#include "formatters/redaction.hpp"

#include <algorithm>
#include <vector>

#include "formatters/grid.hpp"
#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

// Puts `-` for what follows each `key`, as far as one of `ends` or, after a quote, the next quote.
std::string mask_after(std::string_view text, std::string_view key, std::string_view ends) {
    std::string masked;
    for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key)) {
        masked.append(text.substr(0, at + key.size())).push_back('-');
        text.remove_prefix(at + key.size());
        const std::size_t quoted = text.starts_with('"') ? text.find('"', 1) + 1 : 0;
        text.remove_prefix(std::min(quoted > 0 ? quoted : text.find_first_of(ends), text.size()));
    }
    return masked.append(text);
}

// Judges the cells of one row, in order. A column that this release does not know may name an owner too.
class OwnerCells {
public:
    explicit OwnerCells(const ColumnRoles& roles) : roles_(&roles) {}

    bool is_private(std::string_view column, std::string_view value) {
        std::string header(column);
        std::ranges::transform(header, header.begin(),
                               [](unsigned char letter) { return std::toupper(letter); });
        // A process can call itself "[nvme]", but then it has a pid.
        const bool is_module = value.starts_with('[') && !has_pid_;
        has_pid_ |= header == "PID" && value != "-" && value != "null";
        const auto role = roles_->find(header);
        return role == roles_->end() || (role->second == ColumnRole::owner && !is_module);
    }

private:
    const ColumnRoles* roles_;
    bool has_pid_ = false;
};

std::vector<std::string_view> fields_of(std::string_view line) {
    std::vector<std::string_view> fields = split(trimmed(line), ' ');
    std::erase(fields, "");
    return fields;
}

std::string anonymous_table(std::string text, const ColumnRoles& roles) {
    const std::string header(trimmed(std::string_view(text).substr(0, text.find('\n'))));
    const std::vector<std::string_view> columns = fields_of(header);
    const auto is_private = [&](std::string_view column) { return OwnerCells(roles).is_private(column, ""); };
    const bool is_table =
        columns.size() > 1 && header.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_ ") == std::string::npos;
    if (!is_table || std::ranges::none_of(columns, is_private)) {
        return text;
    }
    Grid grid(std::vector<std::size_t>(columns.size()), longest_aligned_field);
    bool is_header = true;
    for (const std::string_view line : split(trimmed(text), '\n')) {
        std::vector<std::string_view> fields = fields_of(line);
        fields.resize(columns.size(), "-");
        OwnerCells row(roles);
        for (std::size_t at = 0; at < columns.size(); ++at) {
            grid.text() += !is_header && row.is_private(columns[at], fields[at]) ? "-" : fields[at];
            grid.end_field();
        }
        is_header = false;
    }
    return grid.finish();
}

// Of the string or the bare value with which `json` begins.
std::size_t length_of_value(std::string_view json) {
    if (!json.starts_with('"')) {
        return std::min(json.find_first_of(",}"), json.size());
    }
    std::size_t at = 1;
    while (at < json.size() && json[at] != '"') {
        at += json[at] == '\\' ? 2U : 1U;
    }
    return std::min(at + 1, json.size());
}

// The tables' JSON is a list of flat objects, without spaces.
std::string anonymous_json(std::string_view json, const ColumnRoles& roles) {
    std::string out;
    const auto take = [&json](std::size_t length) {
        const std::string_view taken = json.substr(0, length);
        json.remove_prefix(taken.size());
        return taken;
    };
    for (OwnerCells row(roles); !json.empty();) {
        if (json.front() != '"') {
            row = json.front() == '{' ? OwnerCells(roles) : row;
            out += take(1);
            continue;
        }
        const std::string_view key = take(length_of_value(json));
        out.append(key).append(take(1));
        const std::string_view value = take(length_of_value(json));
        const bool hidden = row.is_private(key.substr(1, key.size() - std::min<std::size_t>(key.size(), 2)),
                                           value.substr(value.starts_with('"') ? 1 : 0));
        out += hidden ? "null" : value;
    }
    return out;
}

// A line is a time and a message. Those about a device or about restarts are the ones known to be safe.
std::string anonymous_log(std::string_view log) {
    std::string out;
    for (const std::string_view line : split(log, '\n')) {
        const std::vector<std::string_view> words = fields_of(line);
        const bool is_safe = words.size() > 2 && (words[1].ends_with(':') || words[2] == "serving");
        const std::size_t end = is_safe ? line.find(" by uid ") : line.find(' ');
        out.append(line.substr(0, end)).append(line.empty() ? "" : end < line.size() ? " -\n" : "\n");
    }
    return out;
}

}  // namespace

std::string without_memory_keys(std::string_view path, std::string text) {
    if (!path.ends_with("resources/mr") && path != "json/mr.json") {
        return text;
    }
    constexpr std::string_view ends = ",\" \n";
    return mask_after(mask_after(text, "key=", ends), "idx=", ends);
}

std::optional<std::string> without_owners(std::string_view path, std::string text, const ColumnRoles& roles) {
    if (path.starts_with("metrics-jobs/")) {
        return std::nullopt;
    }
    if (path.find("/qp_counters/") != std::string_view::npos &&
        (path.ends_with("/pid") || path.ends_with("/comm"))) {
        return "-\n";
    }
    if (path == "daemon/log") {
        return anonymous_log(text);
    }
    if (path == "daemon/options") {
        for (const std::string_view option : {"cgroup=", "netns=", "saved=", "demo=", "history="}) {
            text = mask_after(text, option, ",\n");
        }
        const bool is_usual = text.find("sysfs=/sys,") != std::string::npos || text.ends_with("sysfs=/sys\n");
        return is_usual ? text : mask_after(text, "sysfs=", ",\n");
    }
    if (path == "accept") {
        return mask_after(text, "# ", "\n");
    }
    if (path == "daemon/source") {
        return mask_after(text, " in /", "\n");
    }
    if (path == "daemon/stats") {
        return mask_after(text, "pid ", "\n");
    }
    if (path == "cm" ||
        (path.starts_with("devices/") && path.find("/resources/") == std::string_view::npos)) {
        return text;  // the classic format, and sysfs's values
    }
    return path.ends_with(".json") ? anonymous_json(text, roles) : anonymous_table(std::move(text), roles);
}

}  // namespace rdmafs::text
