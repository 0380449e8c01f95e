#include "netlink/lists.hpp"

#include <algorithm>
#include <random>
#include <string>

#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

TEST_CASE("sort_by gives what the standard stable sort gives", "[lists]") {
    using Numbered = std::pair<unsigned long, std::string>;
    std::mt19937 random(GENERATE(1U, 2U, 3U));
    for (std::size_t size = 0; size < 60; ++size) {
        std::vector<Numbered> items;
        while (items.size() < size) {
            const bool is_in_order = items.size() < size / 2;
            items.emplace_back(is_in_order ? items.size() / 3 : random() % 12, std::to_string(items.size()));
        }
        auto expected = items;
        std::ranges::stable_sort(expected, {}, &Numbered::first);
        sort_by(items, &Numbered::first);
        REQUIRE(items == expected);

        std::ranges::stable_sort(expected, std::greater(), &Numbered::first);
        sort_by(items, &Numbered::first, std::greater());
        REQUIRE(items == expected);
    }
}

}  // namespace
}  // namespace rdmafs::test
