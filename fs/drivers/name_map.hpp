#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace rdmafs::drivers {

// The names in a list that spaces separate.
std::vector<std::string_view> names_in(std::string_view list);

// In a pattern, * stands for any text and ? for any one character.
bool matches(std::string_view pattern, std::string_view name);

// Gives a value for a name. A whole name counts before any pattern, and a pattern before later ones.
template <class Value>
class NameMap {
public:
    struct Row {
        Value value;
        std::string_view names;
    };

    NameMap() = default;

    NameMap(std::initializer_list<Row> rows) {
        for (const Row& row : rows) {
            for (const std::string_view name : names_in(row.names)) {
                listed_.push_back(name);
                if (name.find_first_of("*?") == std::string_view::npos) {
                    whole_names_.emplace(name, row.value);
                } else {
                    patterns_.emplace_back(name, row.value);
                }
            }
        }
    }

    const Value* find_whole(std::string_view name) const {
        const auto found = whole_names_.find(name);
        return found == whole_names_.end() ? nullptr : &found->second;
    }

    const Value* find(std::string_view name) const {
        if (const Value* value = find_whole(name)) {
            return value;
        }
        const auto found = std::ranges::find_if(
            patterns_, [name](const auto& pattern) { return matches(pattern.first, name); });
        return found == patterns_.end() ? nullptr : &found->second;
    }

    const std::vector<std::string_view>& listed() const { return listed_; }

private:
    std::vector<std::string_view> listed_;
    std::unordered_map<std::string_view, Value> whole_names_;
    std::vector<std::pair<std::string_view, Value>> patterns_;
};

}  // namespace rdmafs::drivers
