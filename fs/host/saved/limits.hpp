#pragma once

#include <cstdint>
#include <string>

#include "netlink/posix/error.hpp"

// What is saved comes from strangers. An mlx5 function has about a thousand files, most of them GID slots.
namespace rdmafs::limits {

struct Limit {
    std::uint64_t most;
    const char* in_words;

    void check(std::uint64_t amount) const {
        if (amount > most) {
            throw Error(EFBIG, std::string("it has more than ") + in_words);
        }
    }
};

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

inline constexpr Limit files{2'000'000, "2000000 files"};
inline constexpr Limit depth{64, "64 levels of folders"};
inline constexpr Limit name{255, "255 bytes in a name"};
inline constexpr Limit link{4095, "4095 bytes in a link"};
inline constexpr Limit unpacked{2048 * mebibyte, "2 GiB when unpacked"};
// More than that for each file: what tar makes of a value in sysfs, with a long name.
inline constexpr std::uint64_t unpacked_for_each = 6144;
inline constexpr Limit file{256 * mebibyte, "256 MiB in one file"};
inline constexpr Limit served{512 * mebibyte, "512 MiB to be served"};
inline constexpr Limit memory{1024 * mebibyte, "1 GiB of memory can hold"};
inline constexpr unsigned nested_archives = 2;

}  // namespace rdmafs::limits
