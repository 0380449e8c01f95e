#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "mount-helpers/rdmafs-compare/steps.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

struct Scale {
    double floor;  // below which a count is never worth a row, and a rail is not working
    Rank rank;
};

constexpr Scale scale_of(Quantity quantity) {
    switch (quantity) {
        case Quantity::damage: return {20, Rank::damage};
        case Quantity::loss: return {500, Rank::symptom};
        case Quantity::throughput: return {0.1, Rank::idleness};
        case Quantity::packets: return {10'000, Rank::idleness};
        case Quantity::waits: return {100'000, Rank::symptom};
        default: return {60, Rank::handicap};
    }
}

struct Entry {
    const Node* node = nullptr;
    PlaceIndex place = 0;
    double value = 0;
    double score = 0;  // the value, made comparable
};

using Entries = std::vector<Entry>;

double quantile_of(std::vector<double> values, double share) {
    const auto middle =
        values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

// A port that has carried more than is usual, or was watched for longer, may have as many more errors.
void allow_for_exposure(Entries& entries) {
    const auto exposures =
        list_of(entries, [](const Entry& entry) { return entry.node->places[entry.place].exposure; });
    const double usual = quantile_of(exposures, 0.5);
    for (std::size_t at = 0; usual > 0 && at < entries.size(); ++at) {
        entries[at].score /= std::max(1.0, exposures[at] / usual);
    }
}

// How many times its rail's median a count must be: five standard deviations, on a scale of logarithms. The
// upper quartile of all rails tells the deviation, so that neither the faulty nor the newly booted widen it.
double telling_factor(const std::vector<Entries>& rails) {
    constexpr double least = 20;
    constexpr double most = 1000;
    constexpr double quartiles_in_five_deviations = 7.4;
    constexpr std::size_t enough_nodes = 4;
    std::vector<double> factors;
    for (const Entries& entries : rails) {
        if (entries.size() < enough_nodes) {
            continue;
        }
        const double median = quantile_of(list_of(entries, &Entry::score), 0.5);
        for (const Entry& entry : entries) {
            factors.push_back((entry.score + 1) / (median + 1));
        }
    }
    return factors.empty()
               ? least
               : std::clamp(std::pow(quantile_of(std::move(factors), 0.75), quartiles_in_five_deviations),
                            least, most);
}

// These sort the entries, and return how many at the front stand out. That is at most half, and a gap must
// part them from the rest, so that the tail of a wide spread is not taken for a fault.
std::size_t count_high(Entries& entries, double floor, double factor) {
    constexpr double gap = 5;
    sort_by(entries, &Entry::score, std::greater());
    const double least = factor * (entries[entries.size() / 2].score + 1);
    std::size_t count = 0;
    for (std::size_t at = 0; at < entries.size() / 2 && entries[at].score >= std::max(least, floor); ++at) {
        count = entries[at].score >= gap * entries[at + 1].score ? at + 1 : count;
    }
    return count;
}

std::size_t count_low(Entries& entries, double floor) {
    constexpr double share_of_median = 0.65;
    constexpr double gap = 0.75;
    sort_by(entries, &Entry::score);
    const double median = entries[entries.size() / 2].score;
    std::size_t count = 0;
    for (std::size_t at = 0;
         median >= floor && at < entries.size() / 2 && entries[at].score <= share_of_median * median; ++at) {
        count = entries[at].score <= gap * entries[at + 1].score ? at + 1 : count;
    }
    return count;
}

// Between two times of one node, a count that has risen is news whatever it rose from.
std::size_t count_risen(Entries& entries, double floor) {
    std::swap(entries.front(), entries.back());
    return entries.front().value - entries.back().value >= floor ? 1 : 0;
}

bool counts_errors(Quantity quantity) {
    return quantity == Quantity::damage || quantity == Quantity::loss;
}

// A mean over another length of time says nothing, since a job's traffic comes and goes.
void keep_like_spans(Entries& entries) {
    constexpr double leeway = 0.25;
    const auto length_of = [](const Entry& entry) { return entry.node->span.value_or(Covered()).seconds(); };
    const double usual = entries.size() > 2 ? quantile_of(list_of(entries, length_of), 0.5) : 0;
    std::erase_if(entries, [&](const Entry& entry) {
        return usual > 0 && std::abs(length_of(entry) - usual) > leeway * usual;
    });
}

// `errors` has no row for a counter that is zero.
Entries entries_of(const Group& group, Word rail, const Measure& example) {
    Entries entries;
    for (const Node* node : group) {
        const auto place = std::ranges::find(node->places, rail, &Place::rail);
        if (place == node->places.end()) {
            continue;
        }
        const auto at = static_cast<PlaceIndex>(place - node->places.begin());
        std::optional<double> value =
            place->is_counted && counts_errors(example.quantity) ? std::optional(0.0) : std::nullopt;
        for (const Measure& measure : node->measures) {
            if (measure.place == at && measure.what == example.what) {
                value = measure.value;
                break;
            }
        }
        if (value) {
            entries.push_back({node, at, *value, *value});
        }
    }
    if (scale_of(example.quantity).rank == Rank::idleness) {
        keep_like_spans(entries);
    }
    return entries;
}

void add_outliers(std::vector<Oddity>& oddities, const Group& group, Entries& entries, double factor,
                  const Measure& example, const Words& words) {
    const auto [floor, rank] = scale_of(example.quantity);
    const bool is_low = rank == Rank::idleness;
    const std::size_t count = is_low                     ? count_low(entries, floor)
                              : is_one_node_twice(group) ? count_risen(entries, floor)
                                                         : count_high(entries, floor, factor);
    const auto [least, most] = std::ranges::minmax(std::span(entries).subspan(count), {}, &Entry::value);
    for (const Entry& entry : std::span(entries).first(count)) {
        const auto& span = entry.node->span;
        const bool is_timed = span && counts_errors(example.quantity);
        oddities.push_back({.nodes = {entry.node},
                            .places = {entry.node->places[entry.place]},
                            .what = words[example.what],
                            .rank = rank,
                            .range = Oddity::Range{entry.value, entry.value},
                            .bound = is_low ? least.value : most.value,
                            .is_low = is_low,
                            .noise = is_timed ? std::optional(std::max(most.value, floor / 4)) : std::nullopt,
                            .onset = is_timed ? std::optional(Onset{{}, span->to}) : std::nullopt});
    }
}

}  // namespace

std::vector<Oddity> outliers(const Group& group, const Words& words) {
    std::map<Word, std::pair<const Measure*, std::set<Word>>> worth_judging;  // with their rails
    for (const Node* node : group) {
        for (const Measure& measure : node->measures) {
            if (measure.value >= scale_of(measure.quantity).floor) {
                auto& [example, rails] = worth_judging[measure.what];
                example = &measure;
                rails.insert(node->places[measure.place].rail);
            }
        }
    }
    std::vector<Oddity> oddities;
    for (const auto& [what, found] : worth_judging) {
        std::vector<Entries> rails;
        for (const Word rail : found.second) {
            if (Entries entries = entries_of(group, rail, *found.first); entries.size() >= 2) {
                if (counts_errors(found.first->quantity)) {
                    allow_for_exposure(entries);
                }
                rails.push_back(std::move(entries));
            }
        }
        const double factor = telling_factor(rails);
        for (Entries& entries : rails) {
            add_outliers(oddities, group, entries, factor, *found.first, words);
        }
    }
    return oddities;
}

}  // namespace rdmafs::compare
