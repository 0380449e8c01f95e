#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "mount-helpers/rdmafs-compare/steps.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

// Fewer nodes than this with like counts or falls may be chance, and each keeps its own row.
constexpr std::size_t several = 3;

void absorb(Oddity& into, const Oddity& other) {
    if (into.nodes.back() != other.nodes.front()) {
        into.nodes.insert(into.nodes.end(), other.nodes.begin(), other.nodes.end());
    }
    into.places.insert(into.places.end(), other.places.begin(), other.places.end());
    into.usual_count = std::min(into.usual_count, other.usual_count);
    if (into.range && other.range) {
        into.range = {std::min(into.range->least, other.range->least),
                      std::max(into.range->most, other.range->most)};
        into.bound = into.is_low ? std::min(into.bound, other.bound) : std::max(into.bound, other.bound);
    }
    if (into.onset && other.onset) {
        into.onset = {std::min(into.onset->after, other.onset->after),
                      std::min(into.onset->by, other.onset->by)};
    } else if (other.onset) {
        into.onset = other.onset;
    }
    if (into.lead == Lead::untimed || other.lead == Lead::maybe) {
        into.lead = other.lead;
    }
}

using Alike = std::vector<Oddity>;

// `merge` is given the oddities that share a key, and may make fewer of them.
void merge_by(std::vector<Oddity>& oddities, const std::function<std::string(const Oddity&)>& key,
              const std::function<void(Alike&)>& merge) {
    std::map<std::string, std::size_t> numbers;
    std::vector<Alike> sets;
    for (Oddity& oddity : oddities) {
        const std::size_t number = numbers.emplace(key(oddity), sets.size()).first->second;
        sets.resize(numbers.size());
        sets[number].push_back(std::move(oddity));
    }
    oddities.clear();
    for (Alike& alike : sets) {
        merge(alike);
        std::ranges::move(alike, std::back_inserter(oddities));
    }
}

void make_one(Alike& alike) {
    for (std::size_t at = 1; at < alike.size(); ++at) {
        absorb(alike.front(), alike[at]);
    }
    alike.resize(1);
}

std::string statement_of(const Oddity& oddity) {
    return fmt::format("{} {} {}", oddity.what, oddity.has, oddity.usual);
}

bool is_fall(const Oddity& oddity) {
    return oddity.what == "link" && oddity.has == "fell";
}

// How many of the node's places could have shown it.
std::size_t places_like(const Oddity& oddity, Words& words) {
    const Node& node = *oddity.nodes.front();
    if (!oddity.range && !is_fall(oddity)) {
        return static_cast<std::size_t>(
            std::ranges::count(node.settings, words.of(oddity.what), &Setting::what));
    }
    const auto is_port = [](const Place& place) { return place.rail != place.slot; };
    std::size_t count = 0;
    for (PlaceIndex at = 1; at < node.places.size(); ++at) {
        const Place& place = node.places[at];
        const bool was_in_use = !is_port(place) || place.is_up || node.falls.contains(at);
        count += is_port(place) == is_port(oddity.places.front()) && was_in_use ? 1U : 0U;
    }
    return count;
}

}  // namespace

void drop_what_follows(std::vector<Oddity>& oddities) {
    using Cause = std::pair<std::string_view, std::string_view>;
    static constexpr auto causes = std::to_array<Cause>({{"width", "gbps"},
                                                         {"speed", "gbps"},
                                                         {"state", "link"},
                                                         {"unrecorded_s", "node"},
                                                         {"tx_gbps", "rx_gbps"},
                                                         {"tx_packets_per_s", "rx_packets_per_s"},
                                                         {"roce_mtu", "mtu"},
                                                         {"cpus", "numa"},
                                                         {"gpu_path", "gpus"},
                                                         {"firmware", "board"},
                                                         {"pcie_slowest", "pcie_gts"},
                                                         {"pcie_slowest", "pcie_width"},
                                                         {"pcie_max_gts", "pcie_gts"},
                                                         {"pcie_max_width", "pcie_width"}});
    std::set<std::tuple<const Node*, Word, std::string>> said;
    for (const Oddity& oddity : oddities) {
        said.emplace(oddity.nodes.front(), oddity.places.front().rail, oddity.what);
    }
    std::erase_if(oddities, [&](const Oddity& oddity) {
        return std::ranges::any_of(causes, [&](const Cause& cause) {
            return cause.first == oddity.what &&
                   said.contains(
                       {oddity.nodes.front(), oddity.places.front().rail, std::string(cause.second)});
        });
    });
}

void merge_shared_falls(std::vector<Oddity>& oddities) {
    Alike falls;
    std::ranges::copy_if(oddities, std::back_inserter(falls), is_fall);
    std::erase_if(oddities, is_fall);
    sort_by(falls, [](const Oddity& fall) { return fall.onset->by; });
    for (auto first = falls.begin(); first != falls.end();) {
        const auto end = std::stable_partition(
            first, falls.end(),
            [onset = *first->onset](const Oddity& fall) { return !surely_precedes(onset, *fall.onset); });
        Alike together(first, end);
        std::set<const Node*> nodes;
        for (const Oddity& fall : together) {
            nodes.insert(fall.nodes.front());
        }
        if (nodes.size() >= several) {
            make_one(together);
            together.front().nodes.assign(nodes.begin(), nodes.end());
            together.front().what = "shared_switch";
        }
        oddities.insert(oddities.end(), together.begin(), together.end());
        first = end;
    }
}

void merge_places(std::vector<Oddity>& oddities, Words& words) {
    merge_by(
        oddities,
        [](const Oddity& oddity) {
            return fmt::format("{} {}", fmt::ptr(oddity.nodes.front()), statement_of(oddity));
        },
        [&](Alike& alike) {
            if (alike.size() > 1 && alike.size() == places_like(alike.front(), words)) {
                make_one(alike);
                alike.front().is_everywhere = true;
            }
        });
}

void merge_nodes(std::vector<Oddity>& oddities) {
    merge_by(
        oddities,
        [](const Oddity& oddity) {
            const bool stays_apart = oddity.lead == Lead::yes || oddity.has == "fell";
            return fmt::format("{} {} {}", fmt::ptr(stays_apart ? &oddity : nullptr), statement_of(oddity),
                               oddity.is_everywhere
                                   ? "*"
                                   : std::to_string(static_cast<std::uint32_t>(oddity.places.front().rail)));
        },
        [](Alike& alike) {
            if (!alike.front().range || alike.size() >= several) {
                make_one(alike);
            }
        });
}

}  // namespace rdmafs::compare
