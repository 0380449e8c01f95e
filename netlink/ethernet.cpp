#include "netlink/ethernet.hpp"

#include <linux/dcbnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "netlink/posix/error.hpp"
#include "netlink/posix/unique_fd.hpp"
#include "netlink/session.hpp"

namespace rdmafs::netlink {
namespace {

std::optional<std::bitset<8>> query_lossless_priorities(Session& routing, const std::string& interface) {
    const dcbmsg header{.dcb_family = AF_UNSPEC, .cmd = DCB_CMD_IEEE_GET};
    const auto decode = [](const Attributes& reply) {
        const auto ieee = reply.bytes(Attr{DCB_ATTR_IEEE});
        const auto pfc = ieee ? Attributes(*ieee).bytes(Attr{DCB_ATTR_IEEE_PFC}) : std::nullopt;
        return pfc ? std::optional<std::bitset<8>>(prefix_as<ieee_pfc>(*pfc).pfc_en) : std::nullopt;
    };
    return routing.ask_if_offered(
        {EOPNOTSUPP}, Message(RTM_GETDCB).append_header(header).put(Attr{DCB_ATTR_IFNAME}, interface),
        decode);
}

// mlx5 counts pauses only where they are on, and its answer to DCB costs 28 firmware commands. Without any
// such counter, it may be a virtual function, which cannot know.
std::optional<std::bitset<8>> priorities_named_in(const Counters& statistics) {
    std::bitset<8> priorities;
    for (std::size_t priority = 0; priority < priorities.size(); ++priority) {
        priorities[priority] =
            value_of(statistics, "rx_prio" + std::to_string(priority) + "_pause").has_value();
    }
    return priorities.any() || value_of(statistics, "rx_global_pause") ? std::optional(priorities)
                                                                       : std::nullopt;
}

// Netlink has no drivers' own statistics, and before Linux 5.7 no pause settings.
class Ethtool {
public:
    Ethtool(std::string interface, const Session& observer)
        : interface_(std::move(interface)),
          observer_(observer),
          socket_(checked(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "opening a socket")) {
    }

    // Returns false if the driver has no such command.
    bool call(void* command) const {
        ifreq request = new_request();
        request.ifr_data = static_cast<char*>(command);  // NOLINT(cppcoreguidelines-pro-type-union-access)
        const int result = ioctl(socket_.get(), SIOCETHTOOL, &request);
        if (result < 0 && errno == EOPNOTSUPP) {
            return false;
        }
        checked(result, "ethtool");
        observer_.report_progress();
        return true;
    }

    [[nodiscard]] bool is_switched_on() const {
        ifreq request = new_request();
        checked(ioctl(socket_.get(), SIOCGIFFLAGS, &request), "the interface's flags");
        return (request.ifr_flags & IFF_UP) != 0;  // NOLINT(cppcoreguidelines-pro-type-union-access)
    }

    // The items that follow the header. The kernel writes as many as the driver has by then, whatever room
    // it is told of, so there is room for a driver that has just gained many queues.
    template <class Item, class Header>
    [[nodiscard]] std::vector<Item> fetch(const Header& header, std::uint32_t Header::*count) const {
        constexpr std::size_t spare = 32768;
        std::vector<std::byte> buffer(sizeof(Header) + (header.*count + spare) * sizeof(Item));
        std::memcpy(buffer.data(), &header, sizeof(Header));
        if (!call(buffer.data())) {
            return {};
        }
        Header reply{};
        std::memcpy(&reply, buffer.data(), sizeof(Header));
        if (reply.*count != header.*count) {
            throw Error(EAGAIN, "the interface's statistics are changing");
        }
        std::vector<Item> items(header.*count);
        std::memcpy(items.data(), &buffer[sizeof(Header)], items.size() * sizeof(Item));
        return items;
    }

private:
    [[nodiscard]] ifreq new_request() const {
        ifreq request{};
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access)
        interface_.copy(std::data(request.ifr_name), IFNAMSIZ - 1);
        return request;
    }

    std::string interface_;
    const Session& observer_;
    UniqueFd socket_;
};

Counters query_statistics(const Ethtool& ethtool, std::uint32_t count) {
    using Name = std::array<char, ETH_GSTRING_LEN>;
    const auto names =
        ethtool.fetch<Name>(ethtool_gstrings{ETHTOOL_GSTRINGS, ETH_SS_STATS, count}, &ethtool_gstrings::len);
    const auto values =
        ethtool.fetch<std::uint64_t>(ethtool_stats{ETHTOOL_GSTATS, count}, &ethtool_stats::n_stats);
    Counters statistics;
    for (std::size_t at = 0; at < std::min(names.size(), values.size()); ++at) {
        statistics.push_back(
            {std::string(names[at].begin(), std::ranges::find(names[at], '\0')), values[at]});
    }
    return statistics;
}

}  // namespace

EthernetState query_ethernet(Session& routing, const std::string& interface) {
    EthernetState state;
    const Ethtool ethtool(interface, routing);
    if (ethtool_pauseparam pause{.cmd = ETHTOOL_GPAUSEPARAM}; ethtool.call(&pause)) {
        state.flow_control.pause = {pause.rx_pause != 0, pause.tx_pause != 0};
    }
    if (ethtool_drvinfo driver{.cmd = ETHTOOL_GDRVINFO}; ethtool.call(&driver)) {
        state.driver.assign(std::begin(driver.driver), std::ranges::find(driver.driver, '\0'));
        state.statistics = driver.n_stats > 0 ? query_statistics(ethtool, driver.n_stats) : Counters();
    }
    const auto by_names = state.driver == "mlx5_core" ? priorities_named_in(state.statistics) : std::nullopt;
    state.flow_control.lossless_priorities =
        by_names ? by_names : query_lossless_priorities(routing, interface);
    return state;
}

Counters query_driver_statistics(const Session& observer, const std::string& interface) {
    const Ethtool ethtool(interface, observer);
    ethtool_drvinfo driver{.cmd = ETHTOOL_GDRVINFO};
    return ethtool.call(&driver) && driver.n_stats > 0 ? query_statistics(ethtool, driver.n_stats)
                                                       : Counters();
}

bool is_switched_on(const Session& observer, const std::string& interface) {
    return Ethtool(interface, observer).is_switched_on();
}

}  // namespace rdmafs::netlink
