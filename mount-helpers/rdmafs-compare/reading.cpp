#include "mount-helpers/rdmafs-compare/reading.hpp"

#include <fmt/format.h>

#include "formatters/when.hpp"
#include "mount-helpers/rdmafs-compare/onsets.hpp"
#include "mount-helpers/sources/samples.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::compare {
namespace {

// A table that the source lacks is no trouble, unless nothing can be compared without it.
void add_table(Answer& answer, const Source& source, const std::string& name, const std::string& path) {
    try {
        answer.tables[name] = source.read(path);
    } catch (const Error& error) {
        const std::string cause =
            fmt::format("cannot read {}: {}", name, std::generic_category().message(error.code()));
        if (name == "links" || name == "adapters") {
            throw Error(error.code(), cause);
        }
        answer.trouble = error.code() == ENOENT ? answer.trouble : cause;
    }
}

// Of the many rows of `counters`, only these are worth sending on.
std::string waits_in(const std::string& counters) {
    std::string kept = counters.substr(0, counters.find('\n') + 1);
    for (std::size_t at = 0; (at = counters.find(" port_xmit_wait ", at)) != std::string::npos;) {
        const std::size_t start = counters.rfind('\n', at) + 1;
        at = std::min(counters.find('\n', at), counters.size());
        kept.append(counters, start, at + 1 - start);
    }
    return kept;
}

void add_waits(Answer& answer, const Source& source, const std::string& name, const std::string& when) {
    add_table(answer, source, name, path_at(when, "counters"));
    if (const auto counters = answer.tables.find(name); counters != answer.tables.end()) {
        counters->second = waits_in(counters->second);
    }
}

std::string kernel_at(const TextTable& boots, WallTime time) {
    std::string kernel;
    for (const TextTable::Row& boot : boots.rows()) {
        kernel = boot.time("FROM") <= time ? if_known(unescaped(boot["KERNEL"])) : kernel;
    }
    return kernel;
}

// For a capture the present is its last sample, so it does not know that it misses what came later.
std::string cut_short_table(const Source& source, const std::string& when) {
    const WallTime present = present_of(source);
    const WallTime asked = text::parse_when(when, present).value_or(text::When()).to.value_or(present);
    const WallTime end =
        std::max(present, source.is_live ? present : std::min(asked, WallTime::clock::now()));
    return fmt::format("SECONDS\n{}\n", (end - present) / std::chrono::seconds(1));
}

}  // namespace

// A span's `timeline` would tell more at once, but costs a hundred times as much, and has a limit.
Answer read_node(const Source& source, const std::optional<std::string>& when) {
    Answer answer{source.host};
    const auto covered = when ? std::optional(must_cover(source, *when)) : std::nullopt;
    for (const char* name :
         {"links", "adapters", "topology", "ethernet", "cables", "health", "errors", "traffic"}) {
        add_table(answer, source, name, path_at(when, name));
    }
    std::string kernel = source.kernel;
    if (when && covered) {
        const TextTable boots(source.read("history/boots"), "boots");
        kernel = kernel_at(boots, covered->to);
        if (is_span(*when)) {
            answer.tables["when"] = source.read(path_at(when, "when"));
            answer.tables["cut_short"] = cut_short_table(source, *when);
            const TextTable events(source.read(path_at(when, "events")), "events");
            add_waits(answer, source, "last_waits", *when);
            add_waits(answer, source, "first_waits", moment(covered->from));
            const auto health = answer.tables.find("health");
            answer.tables["falls"] = falls_table(
                source, *covered, events, boots,
                health != answer.tables.end() ? TextTable(health->second, "health") : TextTable());
        }
        if (is_job(*when)) {
            answer.tables["job_end"] = onsets_table({onset_of_change(source, covered->to)});
        }
    }
    if (!kernel.empty()) {
        answer.tables["kernel"] = kernel;
    }
    return answer;
}

}  // namespace rdmafs::compare
