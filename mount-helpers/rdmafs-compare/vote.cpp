#include <algorithm>
#include <array>

#include "mount-helpers/rdmafs-compare/steps.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

class Tally {
public:
    // Of values with equally many votes, the first to be given wins.
    void add(Word value, std::size_t weight = 1) {
        const auto found = std::ranges::find(counts_, value, &std::pair<Word, std::size_t>::first);
        const auto at = static_cast<std::size_t>(found - counts_.begin());
        if (at == counts_.size()) {
            counts_.emplace_back(value, 0);
        }
        const std::size_t count = counts_[at].second += weight;
        if (count > votes() || (count == votes() && at < winner_)) {
            winner_ = at;
        }
    }

    [[nodiscard]] Word winner() const { return counts_[winner_].first; }
    [[nodiscard]] std::size_t votes() const { return counts_[winner_].second; }

private:
    std::vector<std::pair<Word, std::size_t>> counts_;
    std::size_t winner_ = 0;
};

Rank rank_of_setting(std::string_view what, std::string_view has) {
    constexpr auto handicaps =
        std::to_array<std::string_view>({"gbps", "width", "speed", "layer", "sm_lid", "pkeys", "pcie_gts",
                                         "pcie_width", "gpus", "mtu", "pfc", "acs"});
    if (what == "state") {
        return is_active_state(has) ? Rank::difference : Rank::failure;
    }
    return std::ranges::count(handicaps, what) > 0 ? Rank::handicap : Rank::difference;
}

std::optional<Onset> fall_in_slot(const Node& node, Word slot) {
    for (const auto& [place, onset] : node.falls) {
        if (node.places[place].rail == slot) {
            return onset;
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Oddity> odd_adapters(const Group& group, Words& words) {
    std::map<Word, std::pair<Place, std::size_t>> slots;
    for (const Node* node : group) {
        for (const Place& place : node->places) {
            if (place.rail == place.slot && node->boards.contains(place.slot)) {
                ++slots.try_emplace(place.slot, place, 0).first->second.second;
            }
        }
    }
    std::vector<Oddity> oddities;
    for (const auto& [slot, found] : slots) {
        const auto& [example, count] = found;
        const bool is_usual = 2 * count == group.size() && group.size() == 2
                                  ? group.front()->boards.contains(slot)
                                  : 2 * count >= group.size();
        for (const Node* node : group) {
            if (count == group.size() || node->boards.contains(slot) == is_usual) {
                continue;
            }
            Place place = is_usual ? example : *std::ranges::find(node->places, slot, &Place::rail);
            if (is_usual && words[place.pci] != unknown_field) {
                place.device = words.of(unknown_field);  // the name may be another card's now
            }
            oddities.push_back({.nodes = {node},
                                .places = {place},
                                .what = "adapter",
                                .rank = is_usual ? Rank::failure : Rank::difference,
                                .has = is_usual ? "absent" : "present",
                                .usual = is_usual ? "present" : "absent",
                                .usual_count = is_usual ? count : group.size() - count,
                                .onset = fall_in_slot(*node, slot)});
        }
    }
    return oddities;
}

std::vector<Oddity> odd_settings(const Group& group, Words& words) {
    const Word state = words.of("state");
    const Word active = words.of("ACTIVE");
    std::unordered_map<std::uint64_t, Tally> tallies;
    std::vector<const Tally*> tally_of_each;
    for (const Node* node : group) {
        for (const Setting& setting : node->settings) {
            Tally& tally = tallies[both(node->places[setting.place].rail, setting.what)];
            if (setting.what == state && !is_one_node_twice(group)) {
                tally.add(active, 0);  // a working port is not the odd one of two
            }
            tally.add(setting.value);
            tally_of_each.push_back(&tally);
        }
    }
    std::vector<Oddity> oddities;
    auto next = tally_of_each.begin();
    for (const Node* node : group) {
        for (const Setting& setting : node->settings) {
            if (const Tally& tally = **next++; setting.value != tally.winner()) {
                oddities.push_back({.nodes = {node},
                                    .places = {node->places[setting.place]},
                                    .what = words[setting.what],
                                    .rank = rank_of_setting(words[setting.what], words[setting.value]),
                                    .has = words[setting.value],
                                    .usual = words[tally.winner()],
                                    .usual_count = tally.votes()});
            }
        }
    }
    return oddities;
}

std::vector<Oddity> odd_findings(const Group& group, const Words& words) {
    // These are found at the first sample that shows them, so their times can be ordered.
    constexpr auto handicaps =
        std::to_array<std::string_view>({"link_rate", "pcie_link", "mtu", "bond_member"});
    struct Count {
        std::size_t faults = 0;
        std::size_t notes = 0;
    };
    std::unordered_map<std::uint64_t, Count> counts;
    for (const Node* node : group) {
        for (const Fault& finding : node->findings) {
            Count& count = counts[both(node->places[finding.place].rail, finding.check)];
            ++(words[finding.severity] == "note" ? count.notes : count.faults);
        }
    }
    std::vector<Oddity> oddities;
    for (const Node* node : group) {
        for (const Fault& finding : node->findings) {
            const auto [faults, notes] = counts.at(both(node->places[finding.place].rail, finding.check));
            if (words[finding.severity] == "note" || 2 * faults > group.size()) {
                continue;
            }
            // A fault that the others have accepted is not one that they lack.
            const std::size_t others = group.size() - faults;
            const std::size_t noted = std::min(notes, others);
            const bool is_handicap = std::ranges::count(handicaps, words[finding.check]) > 0;
            oddities.push_back(
                {.nodes = {node},
                 .places = {node->places[finding.place]},
                 .what = words[finding.check],
                 .rank =
                     is_handicap || words[finding.severity] == "critical" ? Rank::handicap : Rank::symptom,
                 .has = words[finding.severity],
                 .usual = 2 * noted > others ? "note" : "ok",
                 .usual_count = std::max(noted, others - noted),
                 .onset = is_handicap && finding.since
                              ? std::optional(Onset{*finding.since - node->longest_pause, *finding.since})
                              : std::nullopt});
        }
    }
    return oddities;
}

std::vector<Oddity> falls_in(const Group& group) {
    std::map<Word, std::size_t> stayed_up;
    for (const Node* node : group) {
        for (PlaceIndex at = 0; node->span && at < node->places.size(); ++at) {
            const Place& place = node->places[at];
            const bool stood = place.is_up || place.rail == place.slot;
            stayed_up[place.rail] += stood && !node->falls.contains(at) ? 1U : 0U;
        }
    }
    std::vector<Oddity> oddities;
    for (const Node* node : group) {
        for (const auto& [at, onset] : node->falls) {
            if (const Place& place = node->places[at]; at == 0 || node->boards.contains(place.slot)) {
                oddities.push_back({.nodes = {node},
                                    .places = {place},
                                    .what = at == 0                    ? "node"
                                            : place.rail == place.slot ? "adapter"
                                                                       : "link",
                                    .rank = Rank::failure,
                                    .has = at == 0 ? node->ending : "fell",
                                    .usual = "up",
                                    .usual_count = stayed_up[place.rail],
                                    .onset = onset});
            }
        }
    }
    return oddities;
}

std::vector<Oddity> early_ends(const Group& group) {
    // The tasks of a job that ends well need not end together.
    constexpr std::chrono::minutes leeway{1};
    std::vector<WallTime> ends;
    for (const Node* node : group) {
        if (node->job_end) {
            ends.push_back(node->job_end->after);
        }
    }
    sort_by(ends);
    std::vector<Oddity> oddities;
    for (const Node* node : group) {
        if (!node->job_end || !node->ending.empty()) {
            continue;
        }
        const auto later =
            static_cast<std::size_t>(ends.end() - std::ranges::upper_bound(ends, node->job_end->by + leeway));
        if (2 * later >= ends.size()) {
            oddities.push_back({.nodes = {node},
                                .places = {node->places.front()},
                                .what = "job",
                                .rank = Rank::idleness,
                                .has = "ended",
                                .usual = "running",
                                .usual_count = later,
                                .onset = node->job_end});
        }
    }
    return oddities;
}

}  // namespace rdmafs::compare
