#include "fs/host/pci_config.hpp"
#include "tests/unit/samples.hpp"

namespace rdmafs::test {
namespace {

struct ModuleMemory {
    std::map<unsigned, std::string> pages;  // of 256 bytes; the lower half of any but the first is unused
    std::vector<EepromRange> reads;

    ModuleMemory(Random& random, char identifier) {
        for (const unsigned page : {0U, 1U, 2U, 3U, 0x11U}) {
            pages[page] = random.bytes(256);
        }
        pages[0][0] = identifier;
    }

    void put(unsigned page, std::size_t at, const std::vector<std::int64_t>& words) {
        for (const std::int64_t word : words) {
            pages[page][at++] = static_cast<char>(word >> 8);
            pages[page][at++] = static_cast<char>(word);
        }
    }

    std::optional<Module> decode() {
        return read_module([&](const EepromRange& range) {
            reads.push_back(range);
            return pages[range.page].substr(std::min<std::size_t>(range.offset, pages[range.page].size()),
                                            range.length);
        });
    }

    [[nodiscard]] bool was_read(unsigned page, unsigned first, unsigned last) const {
        return std::ranges::any_of(reads, [&](const EepromRange& range) {
            return range.page == page && range.offset <= last && range.offset + range.length > first;
        });
    }
};

TEST_CASE("Whatever a module holds, its flags are not read, and it costs mlx5 at most 16 commands") {
    Random random(25);
    for (int round = 0; round < 2000; ++round) {
        const bool is_cmis = random.below(2) == 0;
        ModuleMemory memory(random, is_cmis ? '\x18' : '\x11');
        memory.pages[1 + random.below(3)].resize(random.below(2) == 0 ? 256 : random.below(256));
        const auto module = memory.decode();
        REQUIRE(module);
        REQUIRE_FALSE(memory.was_read(0, is_cmis ? 8 : 3, is_cmis ? 11 : 21));
        REQUIRE_FALSE(memory.was_read(0x11, 134, 153));
        std::uint32_t commands = 0;
        for (const EepromRange& range : memory.reads) {
            commands += 2 * ((range.length + 47) / 48);
        }
        REQUIRE(commands <= 16);
    }
}

TEST_CASE("A module's values and limits are read as they were written") {
    Random random(26);
    for (int round = 0; round < 500; ++round) {
        const bool is_cmis = random.below(2) == 0;
        ModuleMemory memory(random, is_cmis ? '\x19' : '\x0d');
        std::vector<std::int64_t> light(is_cmis ? 8 : 4);
        std::ranges::generate(light, [&] { return random.below(65535); });
        const std::vector<std::int64_t> heat{4 * std::int64_t{random.below(16384)} - 32767};
        memory.pages[0][2] = memory.pages[0][147] = memory.pages[0][212] = 0;
        memory.pages[0].replace(is_cmis ? 166 : 196, 16, "S 1             ");
        memory.put(1, 159, {0x0306});
        memory.put(0, is_cmis ? 14 : 22, heat);
        memory.put(is_cmis ? 0x11 : 0, is_cmis ? 186 : 34, light);
        memory.put(is_cmis ? 2 : 3, 128, {20480, -2560, 17920, 0});
        memory.put(is_cmis ? 2 : 3, is_cmis ? 192 : 176, {0, 0, 0, 0});
        const Module module = memory.decode().value();
        REQUIRE(module.serial == "S 1");
        REQUIRE(module.temperature.values == heat);
        REQUIRE(module.temperature.limits.value().low_alarm == -2560);
        REQUIRE(module.received.values == light);
        REQUIRE_FALSE(module.received.limits);
        memory.put(0, is_cmis ? 14 : 22, {-1});
        memory.put(is_cmis ? 0x11 : 0, is_cmis ? 186 : 34, {-1});
        REQUIRE(memory.decode().value().temperature.values.empty());
        REQUIRE(memory.decode().value().received.values.at(0) == 0);
        memory.pages[0][is_cmis ? 212 : 147] = is_cmis ? '\x0a' : '\xa0';
        REQUIRE(memory.decode().value().received.values.empty());
    }
}

TEST_CASE("ACS is found anywhere in a list of capabilities, and a list that loops tells nothing") {
    Random random(27);
    const PciPlace place{"", {"root", "up", "down", "card"}};
    for (int round = 0; round < 500; ++round) {
        std::map<std::uint32_t, std::uint32_t> space;
        const auto read = [&](const std::string& address, std::uint32_t at) {
            REQUIRE(address == "down");
            return space.at(at);
        };
        std::uint32_t at = 0x100;
        for (std::uint32_t others = random.below(12); others > 0; --others) {
            const std::uint32_t next = at + 8 + 4 * random.below(64);
            space[std::exchange(at, next)] = next << 20U | (1 + random.below(12));
        }
        const std::uint32_t control = random.below(128);
        space[at] = 0x1000d;
        space[at + 4] = control << 16U | 0x7fU;
        REQUIRE(pci::redirecting_ports(read, place) == Strings((control & 12U) != 0 ? 1 : 0, "down"));
        space[at] = 0x10001;
        REQUIRE(pci::redirecting_ports(read, place) == Strings());
        space[at] = 0x10010001;
        REQUIRE_FALSE(pci::redirecting_ports(read, place));
        REQUIRE_FALSE(pci::redirecting_ports(read, {"", {"root", "card"}}));
    }
}

}  // namespace
}  // namespace rdmafs::test
