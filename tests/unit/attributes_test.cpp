#include "netlink/attributes.hpp"

#include <map>

#include "tests/unit/support.hpp"
#include "tests/unit/wire.hpp"

namespace rdmafs::test {
namespace {

using netlink::Attr;
using netlink::Attributes;

// Well-formed attributes of random types and sizes, and what a reader should find in them.
struct RandomRun {
    std::string bytes;
    std::map<std::uint32_t, std::string> last_of_type;
    std::map<std::size_t, bool> may_end_at{{0, true}};

    explicit RandomRun(Random& random) {
        for (std::uint32_t left = random.below(12); left > 0; --left) {
            const std::uint32_t type = random.below(2 * netlink::attr_limit);
            const std::uint32_t flags = random.below(4) << 14U;  // nested, network byte order
            const std::string payload = last_of_type[type] = random.bytes(random.below(20));
            std::size_t end = bytes.size() + 4 + payload.size();
            bytes += attribute(static_cast<Attr>(type | flags), payload);
            while (end <= bytes.size()) {  // the last attribute's padding is optional
                may_end_at[end++] = true;
            }
        }
    }
};

TEST_CASE("an attribute must be present, of its size, and terminated", "[attributes]") {
    const std::string bytes = u32(Attr::lid, 12) + attribute(Attr::dev_name, "abcd") +
                              u64(Attr::node_guid, 0x0102030405060708) + string(Attr::fw_version, "");
    const Attributes attributes(view_of(bytes));
    CHECK(attributes.get<std::uint32_t>(Attr::lid) == 12U);
    CHECK(attributes.get<std::uint64_t>(Attr::node_guid) == 0x0102030405060708U);
    CHECK(attributes.text(Attr::fw_version) == "");
    CHECK_FALSE(attributes.get<std::uint32_t>(Attr::sm_lid));
    CHECK(errno_of([&] { return attributes.required<std::uint32_t>(Attr::sm_lid); }) == EBADMSG);
    CHECK(errno_of([&] { return attributes.get<std::uint8_t>(Attr::lid); }) == EBADMSG);
    CHECK(errno_of([&] { return attributes.get<std::uint64_t>(Attr::lid); }) == EBADMSG);
    CHECK(errno_of([&] { return attributes.text(Attr::dev_name); }) == EBADMSG);
}

TEST_CASE("any run of attributes reads back, and the last of a type wins", "[attributes]") {
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        RandomRun run(random);
        const Attributes attributes(view_of(run.bytes));
        std::map<std::uint32_t, std::string> found;
        for (std::uint16_t type = 0; type < netlink::attr_limit; ++type) {
            if (const auto payload = attributes.bytes(Attr{type})) {
                found[type].assign(reinterpret_cast<const char*>(payload->data()), payload->size());
            }
        }
        run.last_of_type.erase(run.last_of_type.lower_bound(netlink::attr_limit), run.last_of_type.end());
        REQUIRE(found == run.last_of_type);
    }
}

TEST_CASE("a run that ends inside an attribute is refused", "[attributes]") {
    for (unsigned seed = 0; seed < 20; ++seed) {
        Random random(seed);
        const RandomRun run(random);
        for (std::size_t size = 0; size < run.bytes.size(); ++size) {
            CAPTURE(seed, size);
            REQUIRE(errno_of([&] { return Attributes(view_of(run.bytes).first(size)); }) ==
                    (run.may_end_at.contains(size) ? 0 : EBADMSG));
        }
    }
}

TEST_CASE("a damaged run is refused, or gives payloads from inside itself", "[attributes]") {
    std::map<int, int> outcomes;
    for (unsigned seed = 0; seed < 1000; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        std::string bytes = RandomRun(random).bytes + u8(Attr::lmc, 1);
        for (int damaged = 0; damaged < 3; ++damaged) {
            bytes.replace(random.below(bytes.size()), 1, random.bytes(1));
        }
        const netlink::Bytes run = view_of(bytes);
        bool inside = true;
        ++outcomes[errno_of([&] {
            netlink::for_each_attribute(run, [&](Attr, netlink::Bytes payload) {
                inside &=
                    payload.data() > run.data() && payload.data() + payload.size() <= run.data() + run.size();
            });
        })];
        REQUIRE(inside);
    }
    CHECK(outcomes[0] > 100);
    CHECK(outcomes[EBADMSG] > 100);
    CHECK(outcomes.size() == 2);
}

}  // namespace
}  // namespace rdmafs::test
