#include "fs/collect/extents.hpp"

#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("each table of keys is read whole once in ten minutes", "[extents]") {
    Extents extents;
    // Of its 128 indices, the first two are in use.
    const auto indices_read = [&](std::uint32_t device, Duration at) {
        std::uint64_t read = 0;
        extents.scan(DeviceIndex{device}, "pkeys", TimePoint(1h + at), [&](std::uint64_t index) {
            read += index < 128 ? 1 : 0;
            return index < 128 ? std::optional(index < 2) : std::nullopt;
        });
        return read;
    };
    CHECK(indices_read(0, 0min) == 128);
    CHECK(indices_read(1, 5min) == 128);
    CHECK(indices_read(0, 9min) == 3);
    CHECK(indices_read(0, 11min) == 128);
    CHECK(indices_read(1, 14min) == 3);
    CHECK(indices_read(1, 16min) == 128);
    CHECK(indices_read(1, 17min) == 3);
}

}  // namespace
}  // namespace rdmafs::test
