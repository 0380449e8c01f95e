#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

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
            std::ranges::copy(cut, bytes.end() - cut.size());
        }
    }

    [[nodiscard]] std::string_view view() const { return {bytes.data(), strnlen(bytes.data(), Capacity)}; }
    [[nodiscard]] std::optional<std::string> unless_empty() const {
        return view().empty() ? std::nullopt : std::optional<std::string>(view());
    }
};

// The newest records. One place is spare, so that a record half written in a crash is never seen.
template <class Record, std::size_t Capacity>
struct Ring {
    std::size_t pushed;
    std::array<Record, Capacity + 1> places;

    void push(const Record& record) {
        places.at(pushed % places.size()) = record;
        ++pushed;
    }

    Record* newest() { return pushed == 0 ? nullptr : &places.at((pushed - 1) % places.size()); }

    template <class Visit>
    void each(const Visit& visit, std::size_t skipped = 0) const {
        for (std::size_t at = std::max(skipped, pushed - std::min(pushed, Capacity)); at < pushed; ++at) {
            visit(places.at(at % places.size()));
        }
    }
};

// Records by key, packed at the start of their memory so that few pages are touched. Each process builds
// its own index when it first needs one, so a copy must not be used before a fork and after it.
template <class Record, std::size_t Capacity>
class SharedMap {
public:
    using Key = std::uint64_t;  // not 0

    // A new record is value-initialised. Throws ENOMEM if the table is full.
    Record& operator[](Key key) {
        if (Record* record = find(key)) {
            return *record;
        }
        if (free_.empty() && memory_->used == Capacity) {
            throw Error(ENOMEM, "the history has no room for more devices or counters");
        }
        if (free_.empty()) {
            free_.push_back(&memory_->places.at(memory_->used++));
        }
        Place* place = index_[key] = free_.back();
        free_.pop_back();
        place->record = {};
        place->key = key;
        return place->record;
    }

    Record* find(Key key) {
        build_index();
        const auto found = index_.find(key);
        return found == index_.end() ? nullptr : &found->second->record;
    }

    // In the order of their places in memory. `visit` returns whether to keep the record.
    template <class Visit>
    void sift(const Visit& visit) {
        build_index();
        for (std::size_t at = 0; at < memory_->used; ++at) {
            if (Place& place = memory_->places.at(at); place.key != 0 && !visit(place.record)) {
                index_.erase(place.key);
                place.key = 0;
                free_.push_back(&place);
            }
        }
    }

private:
    struct Place {
        Key key;
        Record record;
    };

    struct Memory {
        std::size_t used;
        std::array<Place, Capacity> places;
    };

    void build_index() {
        for (std::size_t at = 0; !indexed_ && at < memory_->used; ++at) {
            if (Place& place = memory_->places.at(at); place.key != 0) {
                index_[place.key] = &place;
            } else {
                free_.push_back(&place);
            }
        }
        indexed_ = true;
    }

    std::shared_ptr<Memory> memory_ = map_shared<Memory>();
    std::unordered_map<Key, Place*> index_;
    std::vector<Place*> free_;
    bool indexed_ = false;
};

// A key for a SharedMap.
template <class... Parts>
std::uint64_t key_from(const Parts&... parts) {
    std::uint64_t key = 0;
    const auto mix = [&key](std::uint64_t part) {
        key = (key + part + 1) * 0x9e3779b97f4a7c15U;
        key ^= key >> 32U;
    };
    (mix(std::hash<Parts>()(parts)), ...);
    return key | 1U;
}

}  // namespace rdmafs
