#include <array>
#include <cstdio>

#include "formatters/numbers.hpp"
#include "formatters/parse.hpp"
#include "formatters/reports.hpp"
#include "formatters/values.hpp"
#include "fs/host/demo/demo.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using sim::socket_address;

CmId connection(const char* source, std::uint16_t source_port, const char* destination,
                std::uint16_t destination_port, std::uint32_t qpn) {
    return {{},
            PortNumber{1},
            Qpn{qpn},
            QpType::rc,
            CmState::connect,
            PortSpace::tcp,
            socket_address(source, source_port),
            socket_address(destination, destination_port)};
}

Interface interface(std::uint32_t index, const char* name, std::initializer_list<const char*> addresses) {
    Interface made{InterfaceIndex{index}, name};
    for (const char* address : addresses) {
        made.addresses.insert(as_ipv6(socket_address(address, 0)));
    }
    return made;
}

// As the kernel patch of 2009 printed a line, but for the widths of DEV and NDEV.
std::string cm_line(const std::array<const char*, 9>& field, int dev_width = 8, int ndev_width = 5) {
    std::array<char, 512> line{};
    std::snprintf(line.data(), line.size(), "%-3s%-*s%-3s%-*s%-52s%-52s%-5s%-3s%-8s\n", field[0], dev_width,
                  field[1], field[2], ndev_width, field[3], field[4], field[5], field[6], field[7], field[8]);
    return line.data();
}

constexpr std::array<const char*, 9> cm_header{"TP", "DEV", "PO", "NDEV", "SRC", "DST", "PS", "ST", "QPN"};

std::string cm_of(const char* device_name, const char* netdev, const std::vector<CmId>& ids) {
    const Device device{.name = device_name, .node_type = NodeType::ca};
    const std::vector<Interface> interfaces{interface(2, netdev, {"192.0.2.1", "2001:db8::1"})};
    return text::cm_table({{&device, ids}}, text::NetdevFinder(interfaces));
}

TEST_CASE("cm has the bytes of 2009", "[cm]") {
    CmId listener{.state = CmState::listen, .port_space = PortSpace::tcp};
    listener.source = socket_address("0.0.0.0", 7174);
    CHECK(
        cm_of("mthca0", "ib0",
              {listener, connection("192.0.2.1", 34478, "192.0.2.2", 7174, 328710),
               connection("2001:db8::1", 65535, "2001:db8::a:7", 7, 16777215)}) ==
        cm_line(cm_header) + cm_line({"0", "mthca0", "0", "", "0.0.0.0:7174", "", "262", "8", "0"}) +
            cm_line({"1", "mthca0", "1", "ib0", "192.0.2.1:34478", "192.0.2.2:7174", "262", "5", "328710"}) +
            cm_line({"1", "mthca0", "1", "ib0", "2001:0db8:0000:0000:0000:0000:0000:0001:65535",
                     "2001:0db8:0000:0000:0000:0000:000a:0007:7", "262", "5", "16777215"}));
    CHECK(cm_of("a_long_idle_device", "ib0", {}) == cm_line(cm_header));
}

TEST_CASE("a column of cm widens only where a value would touch the next", "[cm]") {
    const auto check = [](const char* device, const char* netdev, const char* shown, int dev_width,
                          int ndev_width) {
        CHECK(cm_of(device, netdev, {connection("192.0.2.1", 1, "192.0.2.2", 2, 3)}) ==
              cm_line(cm_header, dev_width, ndev_width) +
                  cm_line({"1", shown, "1", netdev, "192.0.2.1:1", "192.0.2.2:2", "262", "5", "3"}, dev_width,
                          ndev_width));
    };
    check("mlx5_10", "eth0", "mlx5_10", 8, 5);
    check("mlx5_100", "eth0", "mlx5_100", 9, 5);
    check("mlx5_bond_0", "ens1f0np0", "mlx5_bond_0", 12, 10);
    check("a b c", "eth10", "a\\040b\\040c", 12, 6);
}

TEST_CASE("a connection's interface is found by its source address, and never guessed", "[cm]") {
    const std::vector<Interface> interfaces{interface(2, "eth0", {"192.0.2.1", "fe80::1", "203.0.113.1"}),
                                            interface(3, "eth0.100", {"2001:db8::1", "fe80::1"}),
                                            interface(4, "eth1", {"203.0.113.1"})};
    text::NetdevFinder finder(interfaces);
    const auto netdev = [&](const char* source, std::uint32_t scope = 0, std::uint32_t port = 1) {
        CmId id = connection(source, 1, source, 2, 3);
        id.source.scope = InterfaceIndex{scope};
        id.port = port == 0 ? std::nullopt : std::optional(PortNumber{port});
        return std::string(finder.find(DeviceIndex{0}, id).value_or("none"));
    };
    CHECK(netdev("192.0.2.1") == "eth0");
    CHECK(netdev("::ffff:192.0.2.1") == "eth0");
    CHECK(netdev("192.0.2.1", 0, 0) == "none");
    CHECK(netdev("192.0.2.99") == "none");
    CHECK(netdev("203.0.113.1") == "none");

    CHECK(finder.needs_ports());
    CHECK_FALSE(text::NetdevFinder({interfaces[0], interfaces[1]}).needs_ports());
    finder.add_port({DeviceIndex{0}, PortNumber{1}}, InterfaceIndex{2});
    finder.add_port({DeviceIndex{0}, PortNumber{2}}, InterfaceIndex{4});
    CHECK(netdev("203.0.113.1", 0, 1) == "eth0");
    CHECK(netdev("203.0.113.1", 0, 2) == "eth1");
    CHECK(netdev("2001:db8::1") == "eth0.100");
    CHECK(netdev("fe80::1", 3) == "eth0.100");
    CHECK(netdev("fe80::1") == "none");
}

TEST_CASE("one declaration gives an aligned table and its JSON", "[tables]") {
    struct Row {
        std::string name;
        std::optional<std::uint64_t> count;
        PortState state{};
    };
    const text::Columns<Row> columns{
        {"NAME", text::ColumnRole::setting, [](const Row& row) -> text::Cell { return row.name; }},
        {"N", text::ColumnRole::setting, [](const Row& row) -> text::Cell { return row.count; }},
        {"MY_STATE", text::ColumnRole::setting, [](const Row& row) -> text::Cell { return row.state; }}};
    const std::vector<Row> rows{{"a b", 0, PortState::active}, {"-", std::nullopt, PortState{77}}};
    CHECK(text::render(text::Format::aligned, columns, rows) ==
          "NAME   N MY_STATE\n"
          "a\\040b 0 ACTIVE\n"
          "\\055   - 77\n");
    CHECK(text::render(text::Format::json, columns, rows) ==
          "[\n"
          "{\"name\":\"a b\",\"n\":0,\"my_state\":\"ACTIVE\"},\n"
          "{\"name\":\"-\",\"n\":null,\"my_state\":77}\n"
          "]\n");
    CHECK(text::render(text::Format::json, columns, std::vector<Row>()) == "[]\n");
}

TEST_CASE("an overlong field shifts its own row, and widens no other", "[tables]") {
    const text::Columns<std::string> columns{
        {"A", text::ColumnRole::setting, [](const std::string& row) -> text::Cell { return row; }},
        {"B", text::ColumnRole::setting, [](const std::string&) -> text::Cell { return "b"; }}};
    const std::string aligned(72, 'x');
    const std::string overlong(73, 'x');
    CHECK(text::render(text::Format::aligned, columns, Strings{overlong, "abc"}) ==
          "A   B\n" + overlong + " b\nabc b\n");
    CHECK(text::render(text::Format::aligned, columns, Strings{aligned}) ==
          "A" + std::string(72, ' ') + "B\n" + aligned + " b\n");
}

TEST_CASE("values have sysfs's bytes", "[tables]") {
    CHECK(text::guid_line(Guid{0x0002c90200401000}) == "0002:c902:0040:1000\n");
    CHECK(text::node_type(NodeType::rnic) == "4: RNIC\n");
    CHECK(text::port_state(PortState::active) == "4: ACTIVE\n");
    CHECK(text::physical_state(PhysicalState::link_up) == "5: LinkUp\n");
    CHECK(text::physical_state(PhysicalState{0}) == "0: <unknown>\n");
    CHECK(text::lid(26) == "0x1a\n");
    CHECK(text::capability_mask(0x3204010000) == "0x04010000\n");
}

TEST_CASE("the newest states and flags have names, and the bits between them numbers", "[tables]") {
    CHECK(text::name_of(PhysicalState{4}) == "TRAINING");
    CHECK(text::name_of(CmState{11}) == "ADDRINFO_QUERY");
    CHECK(text::name_of(CmState{12}) == "ADDRINFO_RESOLVED");
    CHECK(text::device_capabilities(0x7fULL << 36U) ==
          "PCI_WRITE_END_PADDING 37 FLUSH_GLOBAL FLUSH_PERSISTENT ATOMIC_WRITE CC_DMA_BOUNCE 42\n");
    CHECK(text::port_capabilities(0x1fULL << 41U) ==
          "41 LINK_SPEED_NDR EXTENDED_SPEEDS2 LINK_SPEED_XDR 45\n");
}

TEST_CASE("fractions and times are plain", "[tables]") {
    CHECK(text::decimal(100) == "100");
    CHECK(text::decimal(2.5) == "2.5");
    CHECK(text::decimal(0.0001) == "0");
    const std::chrono::system_clock::time_point billennium(std::chrono::milliseconds(1000000000007));
    CHECK(text::utc_time(billennium) == "2001-09-09T01:46:40.007Z");
}

TEST_CASE("text that is not wholly a number is none, never 0", "[tables]") {
    CHECK(text::parse_number(" 010\r\n") == 10U);
    CHECK(text::parse_number("0x1F") == 31U);
    CHECK(text::parse_number("18446744073709551615") == UINT64_MAX);
    for (const char* bad : {"", "0x", "-1", "+1", "1 2", "1.0", "N/A (no PMA)", "18446744073709551616"}) {
        CAPTURE(bad);
        CHECK_FALSE(text::parse_number(bad));
    }
    CHECK(text::parse_gigabits("2.5 Gb/sec (1X SDR)\n") == 2.5);
    for (const char* bad : {"", "100", "0 GB/sec", "nan Gb/sec", "inf Gb/sec", "-10 Gb/sec"}) {
        CAPTURE(bad);
        CHECK_FALSE(text::parse_gigabits(bad));
    }
}

}  // namespace
}  // namespace rdmafs::test
