#pragma once

#include <array>
#include <cstdint>
#include <deque>

namespace rdmafs::cache {

// A sample brings thousands of queries at once, and a single file one or two.
enum class Load : std::uint8_t { single, bulk };

// Gives from each load in turn, so that neither waits for all of the other. Within one, the order is kept.
template <class Item>
class FairQueue {
public:
    void push(Load load, Item item) { queues_.at(load == Load::single ? 0 : 1).push_back(std::move(item)); }

    // It must not be empty.
    Item pop() {
        last_ = queues_.at(1 - last_).empty() ? last_ : 1 - last_;
        Item item = std::move(queues_.at(last_).front());
        queues_.at(last_).pop_front();
        return item;
    }

    [[nodiscard]] std::size_t size() const { return queues_[0].size() + queues_[1].size(); }
    [[nodiscard]] bool empty() const { return size() == 0; }
    void clear() { queues_ = {}; }

private:
    std::array<std::deque<Item>, 2> queues_;
    std::size_t last_ = 0;
};

}  // namespace rdmafs::cache
