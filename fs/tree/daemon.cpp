#include <fmt/format.h>
#include <unistd.h>

#include "formatters/escape.hpp"
#include "formatters/values.hpp"
#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

Text stats(View& view, const Place& /*place*/) {
    const State& state = view.state;
    const Cache::Counts& cache = state.cache.counts();
    const std::initializer_list<std::pair<std::string_view, std::uint64_t>> figures{
        {"pid", static_cast<std::uint64_t>(getpid())},
        {"keeper_pid", static_cast<std::uint64_t>(getppid())},
        {"restarts", state.journal.restarts()},
        {"fuse_requests", state.session.requests},
        {"netlink_requests", state.environment.netlink_requests},
        {"sysfs_reads", state.environment.sysfs_reads},
        {"cache_hits", cache.hits},
        {"cache_misses", cache.misses},
        {"failures", cache.failures},
        {"timeouts", cache.timeouts},
        {"worker_threads", state.workers.threads()},
        {"nodes", state.session.nodes},
        {"open_files", state.session.open_files},
        {"snapshot_bytes", state.session.snapshot_bytes},
    };
    std::string lines;
    for (const auto& [name, figure] : figures) {
        lines += fmt::format("{} {}\n", name, figure);
    }
    return shared(std::move(lines));
}

Text log(View& view, const Place& /*place*/) {
    return shared(view.state.journal.log_text());
}

}  // namespace

Behaviour daemon_directory() {
    return directory({
        named("version", value([](View&, const Place&) { return text::line(RDMAFS_VERSION); })),
        named("source", value([](View& view, const Place&) {
                  return text::line(text::printable(view.host().description));
              })),
        named("options", value([](View& view, const Place&) {
                  return text::line(text::printable(view.settings().description));
              })),
        named("stats", table(stats)),
        named("log", table(log)),
    });
}

}  // namespace rdmafs::tree
