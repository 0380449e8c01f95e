#pragma once

#include <cstdint>
#include <string>

#include "netlink/posix/error.hpp"

// What is saved comes from strangers. An mlx5 function has about a thousand files, most of them for GIDs.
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
inline constexpr Limit path{32768, "32768 bytes in a path"};
inline constexpr Limit link{4095, "4095 bytes in a link"};
inline constexpr Limit unpacked{2048 * mebibyte, "2 GiB when unpacked"};
// More than that for each file: what tar makes of a value in sysfs, with a long name.
inline constexpr std::uint64_t unpacked_for_each = 6144;
inline constexpr Limit file{256 * mebibyte, "256 MiB in one file"};
// The largest page. The longest binary attribute that is of use, a function's VPD, has half of that.
inline constexpr Limit value{65536, "64 KiB, which no value of sysfs has"};
// Of devices' values, which the tables read again and again. Nearly all real ones are short, and are there
// once.
inline constexpr Limit odd_values{64 * mebibyte, "64 MiB of values that are long, or that links show again"};
inline constexpr std::uint64_t short_value = 128;
// What serving one more file costs, however small it is.
inline constexpr std::uint64_t odd_for_each = 512;
inline constexpr Limit served{512 * mebibyte, "512 MiB to be served"};
inline constexpr Limit memory{1024 * mebibyte, "1 GiB of memory can hold"};
inline constexpr unsigned nested_archives = 2;
inline constexpr std::size_t warnings = 16;

}  // namespace rdmafs::limits
