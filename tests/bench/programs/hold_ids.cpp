// bench-hold-ids ADDRESS LIVE MADE: makes MADE CM ids and keeps LIVE of them, chosen at random, so that
// their numbers lie as on a host that has long been in use. Says "ready", then holds them until killed.
#include <random>

#include "cm_ids.h"

namespace {

constexpr uint16_t first_port = 10000;

void hold_ids(const bench::Arguments& arguments) {
    bench::require(arguments.size() == 3, "usage: ADDRESS LIVE MADE");
    const bench::IdMaker maker(arguments[0]);
    const size_t live = std::stoul(arguments[1]);
    const size_t made = std::stoul(arguments[2]);
    bench::require(live <= made && live <= UINT16_MAX - first_port, "too many live ids");

    std::mt19937_64 random(made);  // Seeded, so that every run has the same gaps.
    std::vector<bench::CmId> kept;
    for (size_t left = made; left > 0; --left) {
        bench::CmId id = maker.bound_to(static_cast<uint16_t>(first_port + kept.size()));
        if (random() % left < live - kept.size()) {
            kept.push_back(std::move(id));
        }
    }
    bench::say("ready\n");
    pause();
}

}  // namespace

int main(int argc, char** argv) {
    return bench::run(argc, argv, hold_ids);
}
