#pragma once

#include "mount-helpers/rdmafs-compare/node.hpp"

namespace rdmafs::compare {

// Nodes of like hardware, in the order in which they were given.
using Group = std::vector<const Node*>;

inline bool is_one_node_twice(const Group& group) {
    return group.size() == 2 && !group[0]->identity.empty() && group[0]->identity == group[1]->identity &&
           !group[0]->span;
}

// How likely something is to be the cause of trouble, the likeliest first.
enum class Rank : std::uint8_t { failure, damage, handicap, idleness, difference, symptom };

// Whether it began before everything on the other nodes.
enum class Lead : std::uint8_t { untimed, yes, maybe, no };

// One way in which some nodes stand out, at some of their places. Texts keep the tables' escapes.
struct Oddity {
    struct Range {
        double least = 0;
        double most = 0;
    };

    std::vector<const Node*> nodes;
    std::vector<Place> places;
    std::string what;
    Rank rank{};

    // For a setting.
    std::string has;
    std::string usual;
    std::size_t usual_count = 0;
    // For a measure. `bound` is the nearest value of the others.
    std::optional<Range> range;
    double bound = 0;
    bool is_low = false;
    std::optional<double> noise;  // of errors over a span: what a healthy port may count

    bool is_everywhere = false;  // on each of its nodes
    std::optional<Onset> onset;
    Lead lead = Lead::untimed;
};

// How far apart the nodes' clocks are taken to be.
inline constexpr std::chrono::seconds clock_allowance{2};

inline bool surely_precedes(const Onset& first, const Onset& second) {
    return first.by + clock_allowance < second.after;
}

}  // namespace rdmafs::compare
