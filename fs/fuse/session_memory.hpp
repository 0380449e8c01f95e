#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rdmafs::fuse {

enum class Handle : std::uint64_t {};

// What a serving process leaves for its successor, in shared memory.
struct SessionMemory {
    // The kernel sends INIT once, and libfuse serves nothing before it has seen one.
    std::size_t init_size;
    alignas(std::uint64_t) std::array<std::byte, 256> init_request;

    // Uevents have been taken off their socket, and are not yet recorded.
    bool holds_uevents;

    // Where each recent handle's snapshot ends. That is all it takes to tell a reader who had finished
    // from one who must not mistake the part it has for the whole.
    struct Ending {
        Handle handle;
        std::uint64_t size;
    };
    std::uint64_t handles_issued;
    std::array<Ending, 8192> endings;
};

}  // namespace rdmafs::fuse
