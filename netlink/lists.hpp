#pragma once

#include <functional>
#include <type_traits>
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
