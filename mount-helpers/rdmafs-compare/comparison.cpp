#include "mount-helpers/rdmafs-compare/comparison.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "mount-helpers/rdmafs-compare/steps.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

void append(std::vector<Oddity>& oddities, std::vector<Oddity> more) {
    std::ranges::move(more, std::back_inserter(oddities));
}

// A finding of `health` is told only where nothing else was, because it mostly restates that.
std::vector<Oddity> oddities_in(const Group& group, Words& words) {
    std::vector<Oddity> oddities = odd_adapters(group, words);
    append(oddities, falls_in(group));
    append(oddities, early_ends(group));
    append(oddities, odd_settings(group, words));
    append(oddities, outliers(group, words));
    std::set<std::pair<const Node*, Word>> explained;
    for (const Oddity& oddity : oddities) {
        explained.emplace(oddity.nodes.front(), oddity.places.front().slot);
        if (is_one_node_twice(group)) {
            explained.emplace(group.front(), oddity.places.front().slot);
        }
        explained.emplace(oddity.nodes.front(), oddity.nodes.front()->places.front().slot);
    }
    std::vector<Oddity> findings = odd_findings(group, words);
    std::erase_if(findings, [&](const Oddity& finding) {
        return explained.contains({finding.nodes.front(), finding.places.front().slot});
    });
    append(oddities, std::move(findings));
    drop_what_follows(oddities);
    return oddities;
}

// It cannot be compared, which silence would hide.
Oddity like_no_other(const Node& node, const Group& largest, const Words& words) {
    Oddity oddity{.nodes = {&node},
                  .places = {node.places.front()},
                  .what = "hardware",
                  .rank = Rank::difference,
                  .has = describe_hardware(node, words),
                  .usual = describe_hardware(*largest.front(), words),
                  .usual_count = largest.size()};
    oddity.has += oddity.has == oddity.usual ? ",in_other_slots" : "";
    return oddity;
}

void time_errors(std::vector<Oddity>& oddities, const Words& words, const Inquire& inquire) {
    std::vector<Inquiry> inquiries;
    std::map<const Node*, std::vector<Oddity*>> asked;
    for (Oddity& oddity : oddities) {
        if (oddity.noise) {
            asked[oddity.nodes.front()].push_back(&oddity);
        }
    }
    for (const auto& [node, its_own] : asked) {
        Inquiry& inquiry = inquiries.emplace_back(Inquiry{node});
        for (const Oddity* oddity : its_own) {
            const Place& place = oddity->places.front();
            inquiry.questions.push_back(
                {words[place.device], words[place.port], oddity->what, oddity->noise.value_or(0)});
        }
    }
    inquire(inquiries);
    for (const Inquiry& inquiry : inquiries) {
        for (std::size_t at = 0; at < inquiry.onsets.size(); ++at) {
            asked.at(inquiry.node).at(at)->onset = inquiry.onsets[at];
        }
    }
}

// A port that is down or idle has no time, but may well have been so before the retries of its peers.
bool may_have_come_before(const Oddity& untimed, const Oddity& first) {
    return (untimed.rank == Rank::failure || untimed.rank == Rank::idleness) && untimed.rank < first.rank &&
           untimed.nodes != first.nodes;
}

void decide_lead(std::vector<Oddity>& oddities) {
    const Oddity* first = nullptr;
    for (const Oddity& oddity : oddities) {
        first = oddity.onset && (first == nullptr || oddity.onset->by < first->onset->by) ? &oddity : first;
    }
    bool is_contested = false;
    for (Oddity& oddity : oddities) {
        if (oddity.onset) {
            oddity.lead = surely_precedes(*first->onset, *oddity.onset) ? Lead::no : Lead::maybe;
            is_contested |= oddity.lead == Lead::maybe && oddity.nodes != first->nodes;
        } else {
            is_contested |= first != nullptr && may_have_come_before(oddity, *first);
        }
    }
    for (Oddity& oddity : oddities) {
        oddity.lead = oddity.lead == Lead::maybe && !is_contested ? Lead::yes : oddity.lead;
    }
}

// A measure weighs by how far it is from the others', and anything else outweighs it.
double weight_of(const Oddity& oddity) {
    if (!oddity.range) {
        return std::numeric_limits<double>::infinity();
    }
    return oddity.is_low ? 1 - oddity.range->least / oddity.bound : oddity.range->most / (oddity.bound + 1);
}

// Within a rank, time decides only where it is sure.
void sort_by_likelihood(std::vector<Oddity>& oddities) {
    std::map<Rank, Onset> earliest;
    for (const Oddity& oddity : oddities) {
        if (oddity.onset) {
            Onset& known = earliest.emplace(oddity.rank, *oddity.onset).first->second;
            known = oddity.onset->by < known.by ? *oddity.onset : known;
        }
    }
    sort_by(oddities, [&](const Oddity& oddity) {
        const bool is_late = !oddity.onset || surely_precedes(earliest.at(oddity.rank), *oddity.onset);
        return std::tuple(oddity.rank, is_late, -weight_of(oddity), oddity.nodes.size());
    });
}

}  // namespace

std::vector<Oddity> compare_nodes(const Group& nodes, Words& words, const Inquire& inquire) {
    const std::vector<Group> groups =
        nodes.size() <= 2 ? std::vector<Group>(1, nodes) : group_by_hardware(nodes);
    std::vector<Oddity> oddities;
    for (const Group& group : groups) {
        append(oddities, oddities_in(group, words));
        if (group.size() == 1 && &group != &groups.front()) {
            oddities.push_back(like_no_other(*group.front(), groups.front(), words));
        }
    }
    time_errors(oddities, words, inquire);
    merge_shared_falls(oddities);
    merge_places(oddities, words);
    decide_lead(oddities);
    merge_nodes(oddities);
    sort_by_likelihood(oddities);
    return oddities;
}

}  // namespace rdmafs::compare
