#include "fs/history/traffic_meter.hpp"

#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

struct Meter {
    TrafficMeter meter;

    // "RATE in MILLISECONDS", or "-".
    std::string sample(Duration at, std::optional<std::uint64_t> received, std::uint32_t port = 1) {
        const TrafficRates rates =
            meter.measure({DeviceIndex{0}, PortNumber{port}}, TimePoint(at), {received});
        return rates.received_bytes_per_second
                   ? std::to_string(*rates.received_bytes_per_second) + " in " +
                         std::to_string(
                             std::chrono::round<std::chrono::milliseconds>(*rates.interval).count())
                   : "-";
    }
};

TEST_CASE_METHOD(Meter, "a rate needs two samples of the same port", "[traffic]") {
    CHECK(sample(10s, 1000) == "-");
    CHECK(sample(10s, 1000) == "-");
    CHECK(sample(11s, 0, 2) == "-");
    CHECK(sample(14s, 3000) == "500 in 4000");
    CHECK(sample(14s, 3000) == "500 in 4000");
    meter.keep_only({Device{DeviceIndex{0}}});
    CHECK(sample(16s, 3100) == "50 in 2000");
    meter.keep_only({Device{DeviceIndex{1}}});
    CHECK(sample(18s, 3200) == "-");
}

TEST_CASE_METHOD(Meter, "a second reader does not shorten the first one's interval to noise", "[traffic]") {
    sample(0s, 0);
    CHECK(sample(1990ms, 1990) == "1000 in 1990");
    CHECK(sample(2000ms, 4000) == "2000 in 2000");
    CHECK(sample(4000ms, 6000) == "1000 in 2000");
}

TEST_CASE_METHOD(Meter, "no rate spans a fall, or a sample that is unknown", "[traffic]") {
    sample(0ms, 100);
    sample(100ms, 5000);
    CHECK(sample(200ms, 200) == "-");  // above the first, yet below the last
    CHECK(sample(300ms, 210) == "100 in 100");
    CHECK(sample(400ms, std::nullopt) == "-");
    CHECK(sample(500ms, 10) == "-");
    CHECK(sample(3000ms, 260) == "100 in 2500");
}

}  // namespace
}  // namespace rdmafs::test
