#pragma once

#include <deque>
#include <map>

#include "fs/fuse/libfuse.hpp"
#include "fs/fuse/session_memory.hpp"
#include "fs/tree/node.hpp"

namespace rdmafs::fuse {

// The replies to reads of a text. A crowd that copied a large table all at once would keep every other reader
// from the processors, so its readers take turns, a few at a time. A small slice needs no turn.
class Slices {
public:
    Slices();
    Slices(const Slices&) = delete;
    Slices& operator=(const Slices&) = delete;
    ~Slices();

    void reply(fuse_req_t call, Handle file, const Text& text, std::string_view slice);
    void end_turn(Handle file) { turns_.erase(file); }

    [[nodiscard]] bool any_put_off() const { return !put_off_.empty(); }
    [[nodiscard]] Due next_due() const;
    void send_if_due(TimePoint now);

private:
    struct Slice {
        fuse_req_t call = nullptr;
        Handle file{};
        Text text;
        std::string_view bytes;
    };

    std::size_t most_turns_;
    std::deque<Slice> put_off_;
    std::map<Handle, TimePoint> turns_;  // with when each ends
};

}  // namespace rdmafs::fuse
