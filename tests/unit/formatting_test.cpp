#include <iconv.h>

#include <array>
#include <cstdio>

#include "formatters/cm_table.hpp"
#include "formatters/escape.hpp"
#include "formatters/numbers.hpp"
#include "formatters/parse.hpp"
#include "formatters/report_tables.hpp"
#include "formatters/values.hpp"
#include "netlink/sim/demo.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using sim::socket_address;

// Names made of pieces that look like escapes, break fields, or are almost UTF-8.
Strings awkward_names() {
    const Strings pieces{"\\",
                         "\\",
                         "0",
                         "3",
                         "7",
                         "134",
                         "377",
                         "n",
                         "u",
                         "a",
                         "-",
                         ".",
                         "/",
                         " ",
                         "\t",
                         "\n",
                         "\"",
                         "\x01",
                         "\x7f",
                         "\xff",
                         "\xc3",
                         "\xa9",
                         "\xc2\x85",
                         "\xc2\xa0",
                         "\xe2\x80\xa8",
                         "\xc0\xaf",
                         "\xed\xa0\x80",
                         "\xe0\x80\x80",
                         "\xf0\x9f",
                         "\xf4\x90\x80\x80"};
    Random random(1);
    Strings names{"-", ".", "..", "\xf0\x9f\x98\x80"};
    while (names.size() < 2000) {
        std::string& name = names.emplace_back();
        for (std::uint32_t left = 1 + random.below(6); left > 0; --left) {
            name += random.below(8) == 0 ? std::string(1, static_cast<char>(1 + random.below(255)))
                                         : pieces[random.below(pieces.size())];
        }
    }
    return names;
}

// By libc's decoder. Nothing unless it is UTF-8.
std::optional<std::wstring> code_points(std::string bytes) {
    static const std::unique_ptr<void, int (*)(iconv_t)> decoder(iconv_open("WCHAR_T", "UTF-8"), iconv_close);
    std::wstring wide(bytes.size(), L'\0');
    char* in = bytes.data();
    auto* out = reinterpret_cast<char*>(wide.data());
    std::size_t in_left = bytes.size();
    std::size_t out_left = wide.size() * sizeof(wchar_t);
    iconv(decoder.get(), &in, &in_left, &out, &out_left);
    wide.resize(wide.size() - out_left / sizeof(wchar_t));
    const bool in_range = std::all_of(wide.begin(), wide.end(), [](wchar_t c) { return c <= 0x10ffff; });
    return in_left == 0 && in_range ? std::optional(wide) : std::nullopt;
}

bool has_control(const std::wstring& text) {
    return std::any_of(text.begin(), text.end(),
                       [](wchar_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0); });
}

// As a reader of /proc/mounts would. What can be undone cannot make two names one.
std::string without_octal(const std::string& text) {
    std::string name;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string digits = text.substr(at + 1, 3);
        if (text[at] == '\\' && digits.size() == 3 &&
            digits.find_first_not_of("01234567") == std::string::npos) {
            name += static_cast<char>(std::stoi(digits, nullptr, 8));
            at += 3;
        } else {
            name += text[at];
        }
    }
    return name;
}

enum class Syntax { json, prometheus };

// The value of a string literal; nothing if a strict parser would refuse it.
std::optional<std::string> unquoted(const std::string& literal, Syntax syntax) {
    if (!literal.starts_with('"') || !code_points(literal)) {
        return std::nullopt;
    }
    std::string value;
    std::size_t at = 1;
    for (; at < literal.size() && literal[at] != '"' && static_cast<unsigned char>(literal[at]) >= 0x20;
         ++at) {
        if (literal[at] != '\\') {
            value += literal[at];
        } else if (const char escape = literal[++at]; escape == '"' || escape == '\\' || escape == 'n') {
            value += escape == 'n' ? '\n' : escape;
        } else if (syntax == Syntax::json && literal.compare(at, 3, "u00") == 0) {
            value += static_cast<char>(std::stoi(literal.substr(at + 3, 2), nullptr, 16));
            at += 4;
        } else {
            return std::nullopt;
        }
    }
    return literal.substr(at) == "\"" ? std::optional(value) : std::nullopt;
}

std::string quoted(const std::string& name, Syntax syntax) {
    std::string out;
    (syntax == Syntax::json ? text::append_json_string : text::append_label_value)(out, name);
    return out;
}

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

TEST_CASE("any name is one field of a table", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        const std::string field = text::field(name);
        CAPTURE(name, field);
        const auto characters = code_points(field);
        REQUIRE(characters.has_value());
        REQUIRE_FALSE(has_control(*characters));
        REQUIRE(characters->find_first_of(L" \u00a0\u2028") == std::wstring::npos);
        REQUIRE(field != "-");
        REQUIRE(without_octal(field) == name);
    }
}

TEST_CASE("any name is one component of a path", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        const std::string file = text::file_name(name);
        CAPTURE(name, file);
        REQUIRE(file.find_first_of("/\n\t\x01\x7f") == std::string::npos);
        REQUIRE((file != "." && file != ".."));
        REQUIRE(without_octal(file) == name);
    }
}

TEST_CASE("any name is a valid JSON string and Prometheus label", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        for (const Syntax syntax : {Syntax::json, Syntax::prometheus}) {
            const std::string literal = quoted(name, syntax);
            CAPTURE(name, literal);
            const auto value = unquoted(literal, syntax);
            REQUIRE(value.has_value());
            REQUIRE(without_octal(*value) == name);
            if (syntax == Syntax::json && code_points(name) && !contains(name, "\\")) {
                REQUIRE(*value == name);
            }
        }
    }
}

TEST_CASE("any message is one harmless line of the log", "[escaping]") {
    for (const std::string& name : awkward_names()) {
        CAPTURE(name);
        REQUIRE_FALSE(has_control(code_points(text::printable(name)).value_or(L"\n")));
    }
}

TEST_CASE("only what must be escaped is", "[escaping]") {
    CHECK(text::field("SwLinkUp,32") == "SwLinkUp,32");
    CHECK(text::field("a b/caf\xc3\xa9") == "a\\040b/caf\xc3\xa9");
    CHECK(text::field("") == "\\000");
    CHECK(text::file_name("a b/c") == "a b\\057c");
    CHECK(text::file_name("...") == "...");
    CHECK(quoted("a\\b\xff", Syntax::json) == R"("a\\b\\377")");
    CHECK(text::printable("a \"b\"\x1b[0m") == "a \"b\"\\033[0m");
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
    const text::Columns<Row> columns{{"NAME", [](const Row& row) -> text::Cell { return row.name; }},
                                     {"N", [](const Row& row) -> text::Cell { return row.count; }},
                                     {"MY_STATE", [](const Row& row) -> text::Cell { return row.state; }}};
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
    const text::Columns<std::string> columns{{"A", [](const std::string& row) -> text::Cell { return row; }},
                                             {"B", [](const std::string&) -> text::Cell { return "b"; }}};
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
