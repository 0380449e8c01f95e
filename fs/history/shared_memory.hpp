#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>

#include "netlink/posix/error.hpp"

// What must outlive a crash of the serving process is kept in memory that it shares with the keeper.
// Only one process writes at a time, from one thread.
namespace rdmafs {

// A T of all zeros that is shared with forked children. Its pages cost nothing until they are touched.
template <class T>
std::shared_ptr<T> map_shared() {
    static_assert(std::is_trivially_copyable_v<T>);
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw Error::system(errno, "mapping shared memory");
    }
    return {static_cast<T*>(memory), [](T* object) { munmap(object, sizeof(T)); }};
}

// Longer text is cut, and then ends in "...".
template <std::size_t Capacity>
struct FixedText {
    std::array<char, Capacity> bytes;

    void assign(std::string_view text) {
        constexpr std::string_view cut = "...";
        bytes = {};
        std::copy_n(text.begin(), std::min(text.size(), Capacity), bytes.begin());
        if (text.size() > Capacity) {
            std::copy(cut.begin(), cut.end(), bytes.end() - cut.size());
        }
    }

    [[nodiscard]] std::string_view view() const { return {bytes.data(), strnlen(bytes.data(), Capacity)}; }
};

// The newest records. One slot is spare, so that a record half written in a crash is never seen.
template <class Record, std::size_t Capacity>
struct Ring {
    std::size_t pushed;
    std::array<Record, Capacity + 1> slots;

    void push(const Record& record) {
        slots.at(pushed % slots.size()) = record;
        ++pushed;
    }

    Record* newest() { return pushed == 0 ? nullptr : &slots.at((pushed - 1) % slots.size()); }

    template <class Visit>
    void each(const Visit& visit) const {
        for (std::size_t at = pushed - std::min(pushed, Capacity); at < pushed; ++at) {
            visit(slots.at(at % slots.size()));
        }
    }
};

}  // namespace rdmafs
