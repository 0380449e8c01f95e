#pragma once

#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

// What C++20 lacks for its containers.
namespace rdmafs {

// What `make` gives for each item, in their order.
template <class Items, class Make>
auto list_of(Items&& items, const Make& make) {
    std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> list;
    list.reserve(std::size(items));
    for (auto& item : items) {
        list.push_back(std::invoke(make, item));
    }
    return list;
}

// The positions below `size` in sorted order. Those that are equal keep theirs.
std::vector<std::size_t> sorted_positions(std::size_t size,
                                          const std::function<bool(std::size_t, std::size_t)>& before);

// A stable sort. Each use of the standard one takes most of a second to compile.
template <class Item, class Key = std::identity, class Before = std::less<>>
void sort_by(std::vector<Item>& items, const Key& key = {}, const Before& before = {}) {
    auto sources = sorted_positions(items.size(), [&](std::size_t left, std::size_t right) {
        return before(std::invoke(key, items[left]), std::invoke(key, items[right]));
    });
    for (std::size_t first = 0; first < items.size(); ++first) {
        if (sources[first] == first) {
            continue;
        }
        Item displaced = std::move(items[first]);
        std::size_t gap = first;
        for (; sources[gap] != first; gap = std::exchange(sources[gap], gap)) {
            items[gap] = std::move(items[sources[gap]]);
        }
        items[gap] = std::move(displaced);
        sources[gap] = gap;
    }
}

template <class Map>
auto values_of(Map map) {
    return list_of(map, [](auto& entry) { return std::move(entry.second); });
}

template <class Map, class Key>
const typename Map::mapped_type& found_or_empty(const Map& map, const Key& key) {
    static const typename Map::mapped_type empty{};
    const auto found = map.find(key);
    return found != map.end() ? found->second : empty;
}

}  // namespace rdmafs
