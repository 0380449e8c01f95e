#pragma once

#include "fs/sample/encoding.hpp"
#include "tests/unit/samples.hpp"

namespace rdmafs::test {

// One 400 Gb/s port, whose cable the test changes between samples.
struct CabledPort {
    Reader reader;
    Duration now = std::chrono::hours(1);
    PortState state = PortState::active;
    std::string driver = "mlx5_core";
    std::vector<Sensor> sensors;
    std::vector<Reporter> reporters;
    Cable cable{.fec = "RS",
                .module = Module{.part = "DR4",
                                 .serial = "A1",
                                 .received = {{5000, 4000, 5000, 5000}, {{30000, 1000, 20000, 2000}}}}};

    [[nodiscard]] Sample sample() const {
        Sample made{.devices = {adapter(0)}};
        LinkState link = *made.devices[0].ports[0].link;
        link.attributes.state = state;
        made.devices[0].ports[0].link = got(link, TimePoint(now));
        Identity identity = *made.devices[0].identity;
        identity.bound_driver = driver;
        made.devices[0].identity = got(identity);
        return made;
    }

    std::string row(Duration after = std::chrono::minutes(9)) {
        now += after;
        Sample read = sample();
        read.devices[0].ports[0].cables[""] = got(cable, TimePoint(now));
        read.devices[0].sensors = got(sensors, TimePoint(now));
        read.devices[0].reporters = got(reporters, TimePoint(now));
        return reader.rows("cables", decode_sample(encode(read)), now).at(0);
    }

    // From a sample that has no cable.
    Strings findings(Duration after = std::chrono::seconds(1)) {
        now += after;
        reader.past = decode_past(encode(reader.past));
        reader.rows("health", sample(), now);
        Strings all;
        for (const Finding& each : reader.past.verdict.findings) {
            all.push_back(std::string(name_of(each.severity)) + ' ' + each.check + ' ' + each.found);
        }
        return all;
    }
};

}  // namespace rdmafs::test
