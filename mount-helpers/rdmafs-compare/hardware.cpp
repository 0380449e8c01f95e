#include <fmt/format.h>

#include <algorithm>

#include "mount-helpers/rdmafs-compare/steps.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

using Boards = std::map<Word, Word>;

struct Kind {
    const Boards* boards = nullptr;
    std::size_t count = 0;
};

// Many nodes that differ in the same way are a kind of their own, unless the difference is small.
bool is_variant_of(const Kind& variant, const Kind& usual) {
    std::size_t same_slots = 0;
    std::size_t same_boards = 0;
    for (const auto& [slot, board] : *variant.boards) {
        const auto found = usual.boards->find(slot);
        same_slots += found != usual.boards->end() ? 1U : 0U;
        same_boards += found != usual.boards->end() && found->second == board ? 1U : 0U;
    }
    const std::size_t slots = std::max(variant.boards->size(), usual.boards->size());
    const bool is_rare = variant.count == 1 || 10 * variant.count <= usual.count;
    return 4 * same_boards >= 3 * slots || (is_rare && (2 * same_slots >= slots || variant.boards->empty()));
}

}  // namespace

std::vector<Group> group_by_hardware(const Group& nodes) {
    std::map<Boards, std::size_t> counts;
    std::vector<Kind> kinds;
    for (const Node* node : nodes) {
        if (++counts[node->boards] == 1) {
            kinds.push_back({&node->boards});
        }
    }
    for (Kind& kind : kinds) {
        kind.count = counts.at(*kind.boards);
    }
    sort_by(kinds, &Kind::count, std::greater());

    std::vector<Kind> leaders;
    std::map<Boards, std::size_t> group_of;
    for (const Kind& kind : kinds) {
        const auto shared = [&](const Kind& leader) {
            return !is_variant_of(kind, leader) ? -1
                                                : std::ranges::count_if(*kind.boards, [&](const auto& card) {
                                                      const auto found = leader.boards->find(card.first);
                                                      return found != leader.boards->end() && *found == card;
                                                  });
        };
        auto nearest = std::ranges::max_element(leaders, {}, shared);
        if (nearest == leaders.end() || shared(*nearest) < 0) {
            nearest = leaders.insert(leaders.end(), kind);
        }
        group_of[*kind.boards] = static_cast<std::size_t>(nearest - leaders.begin());
    }
    std::vector<Group> groups(leaders.size());
    for (const Node* node : nodes) {
        groups[group_of.at(node->boards)].push_back(node);
    }
    return groups;
}

std::string describe_hardware(const Node& node, const Words& words) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& [slot, board] : node.boards) {
        ++counts[words[board]];
    }
    std::string list;
    for (const auto& [board, count] : counts) {
        list += fmt::format("{}{}x{}", list.empty() ? "" : ",", count,
                            board == unknown_field ? "unknown" : board);
    }
    return list.empty() ? "none" : list;
}

}  // namespace rdmafs::compare
