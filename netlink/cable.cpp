#include "netlink/cable.hpp"

#include "netlink/ethernet.hpp"
#include "netlink/generic.hpp"
#include "netlink/posix/error.hpp"

// The numbers are those of linux/ethtool_netlink.h and linux/ethtool.h, which older headers lack.
namespace rdmafs::netlink {
namespace {

// By the kernel's extended state. Each has its name, and then those of its substates, which count from 1.
std::string down_reason_of(std::uint8_t state, std::optional<std::uint8_t> substate) {
    const std::vector<std::vector<std::string_view>> names{
        {"autoneg", "no_partner", "no_ack", "next_page_failed", "no_partner_in_forced_mode", "fec_mismatch",
         "no_common_mode"},
        {"training", "no_frame_lock", "timeout", "partner_not_ready", "remote_fault"},
        {"mismatch", "no_block_lock", "no_marker_lock", "no_alignment", "no_baser_lock", "no_rs_lock"},
        {"bad_signal", "many_errors", "unsupported_rate", "no_reference_clock", "loss_of_signal"},
        {no_cable},
        {"bad_cable", "unsupported", "test_failed"},
        {"bad_eeprom"},
        {"calibration"},
        {"power_budget"},
        {"overheat"},
        {"module", "not_ready"},
    };
    const std::vector<std::string_view> unnamed;
    const auto& words = state < names.size() ? names[state] : unnamed;
    const auto word = [&](std::size_t at, unsigned number) {
        return at < words.size() ? std::string(words[at]) : std::to_string(number);
    };
    return word(0, state) + (substate > 0 ? ':' + word(*substate, *substate) : "");
}

// By its bit among the link modes.
std::string fec_named(std::uint32_t mode) {
    switch (mode) {
        case 49: return "off";
        case 50: return "RS";
        case 51: return "BaseR";
        case 74: return "LLRS";
        default: return std::to_string(mode);
    }
}

class CableReader {
public:
    CableReader(Session& generic, Family ethtool, const std::string& interface)
        : generic_(generic), ethtool_(ethtool), interface_(interface) {}

    std::optional<std::string> read_down_reason() {
        constexpr Attr extended_state{5};
        constexpr Attr extended_substate{6};
        return ask(request(linkstate_get, 0), [](const Attributes& reply) {
            const auto state = reply.get<std::uint8_t>(extended_state);
            return state ? std::optional(down_reason_of(*state, reply.get<std::uint8_t>(extended_substate)))
                         : std::nullopt;
        });
    }

    // Before Linux 6.2, this request takes no flag for statistics.
    std::optional<std::uint64_t> read_link_downs() {
        constexpr Attr down_count{7};
        return generic_.ask_if_offered(
            {EOPNOTSUPP, EINVAL}, request(linkstate_get, with_statistics),
            [](const Attributes& reply) { return reply.get<std::uint32_t>(down_count); });
    }

    void read_fec(Cable& cable) {
        constexpr std::uint8_t fec_get = 29;
        constexpr Attr active{4};
        constexpr Attr statistics{5};
        constexpr std::array totals{std::pair(Attr{3}, fec_uncorrected_blocks),
                                    std::pair(Attr{4}, fec_corrected_bits)};
        cable.fec = ask(request(fec_get, with_statistics), [&](const Attributes& reply) {
            const Attributes counts(reply.bytes(statistics).value_or(Bytes()));
            for (const auto& [attribute, name] : totals) {
                // The total comes before the lanes. An empty list means that it is not counted.
                if (const Bytes list = counts.bytes(attribute).value_or(Bytes()); !list.empty()) {
                    cable.counters.push_back({name, prefix_as<std::uint64_t>(list)});
                }
            }
            const auto mode = reply.get<std::uint32_t>(active);
            return mode ? std::optional(fec_named(*mode)) : std::nullopt;
        });
    }

    // Drivers tell of an empty cage or a missing page with all kinds of errno, so none is a failure.
    std::string read_eeprom(const EepromRange& range) {
        constexpr std::uint8_t module_eeprom_get = 31;
        constexpr Attr offset{2};
        constexpr Attr length{3};
        constexpr Attr page{4};
        constexpr Attr i2c_address{6};
        constexpr Attr data{7};
        Message message = request(module_eeprom_get, 0);
        message.put(offset, range.offset).put(length, range.length).put(page, range.page);
        message.put(i2c_address, std::uint8_t{0x50});
        std::string bytes;
        const auto decode = [&](const Attributes& reply) {
            const Bytes payload = reply.bytes(data).value_or(Bytes());
            bytes.assign(reinterpret_cast<const char*>(payload.data()), payload.size());
        };
        generic_.ask_each({&message, 1}, decode);
        return bytes;
    }

private:
    static constexpr std::uint8_t linkstate_get = 6;
    static constexpr std::uint32_t with_statistics = 1U << 2U;

    [[nodiscard]] Message request(std::uint8_t command, std::uint32_t flags) const {
        constexpr Attr header{1};
        constexpr Attr header_name{2};
        constexpr Attr header_flags{3};
        Message message = ethtool_.request(command);
        message.nest(header, [&] { message.put(header_name, interface_).put(header_flags, flags); });
        return message;
    }

    // Some drivers refuse with EINVAL or ENETDOWN what they cannot tell without a link.
    std::optional<std::string> ask(
        Message message, const std::function<std::optional<std::string>(const Attributes&)>& decode) try {
        return generic_.ask_if_offered({EOPNOTSUPP, EINVAL, ENETDOWN}, std::move(message), decode);
    } catch (const Error& error) {
        throw Error(error.code(), std::string("ethtool: ") + error.what());
    }

    Session& generic_;
    Family ethtool_;
    const std::string& interface_;
};

}  // namespace

Cable query_cable(Session& generic, const std::string& interface) {
    Cable cable{.interface = interface, .counters = query_driver_statistics(generic, interface)};
    if (const auto ethtool = Family::find(generic, "ethtool")) {
        CableReader reader(generic, *ethtool, interface);
        cable.down_reason = reader.read_down_reason();
        reader.read_fec(cable);
        // mlx5 logs an error for each read of an empty cage, and an interface that is off does not tell.
        if (cable.down_reason != no_cable && is_switched_on(generic, interface)) {
            cable.module = read_module([&](const EepromRange& range) { return reader.read_eeprom(range); });
        }
    }
    return cable;
}

// Before Linux 6.2 the count is only among the driver's statistics, which cost far more to read.
std::optional<std::uint64_t> query_link_downs(Session& generic, const std::string& interface) {
    const auto ethtool = Family::find(generic, "ethtool");
    if (const auto count =
            ethtool ? CableReader(generic, *ethtool, interface).read_link_downs() : std::nullopt) {
        return count;
    }
    const Counters statistics = query_driver_statistics(generic, interface);
    const auto count = value_of(statistics, "link_down_events_phy");
    return count ? count : value_of(statistics, "link_down_events");
}

}  // namespace rdmafs::netlink
