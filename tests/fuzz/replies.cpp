#include <linux/rtnetlink.h>
#include <net/if_arp.h>

#include <algorithm>
#include <array>

#include "formatters/resource_tables.hpp"
#include "fs/host/demo/demo.hpp"
#include "netlink/controls.hpp"
#include "netlink/features.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/uevents.hpp"
#include "tests/fuzz/targets.hpp"

namespace rdmafs::fuzz {
namespace {

using netlink::Attr;
using netlink::Bytes;
using netlink::Message;
using netlink::Session;

constexpr PortId port{DeviceIndex{1}, PortNumber{1}};

template <class Action>
void may_fail(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        require(error.code() > 0 && error.code() < 4096, "a failure has an errno");
    }
}

template <class Object>
void show(const std::vector<Object>& objects) {
    const Device device{.name = "d"};
    const Processes processes;
    const text::NetdevFinder netdevs;
    const std::string table = text::resource_table(
        text::Format::aligned, Inventory<Object>{{&device, objects}}, {processes, netdevs});
    std::size_t fields = 0;
    std::size_t columns = 0;
    char before = '\n';
    for (const char c : table) {
        fields += c != ' ' && c != '\n' && (before == ' ' || before == '\n') ? 1 : 0;
        if (c == '\n') {
            columns = columns == 0 ? fields : columns;
            require(std::exchange(fields, 0) == columns, "every row has every field");
        }
        before = c;
    }
    text::resource_table(text::Format::json, Inventory<Object>{{&device, objects}}, {processes, netdevs});
}

template <class Object>
void decode(Bytes row) {
    show<Object>({Object::decode(netlink::Attributes(row))});
}

template <class Object>
void census(Session& session) {
    show(netlink::query_objects<Object>(session, {port.device, {port.number, PortNumber{2}}}));
}

// Takes a byte off the input; zeros once it has run out.
std::size_t take(std::string_view& input) {
    const std::size_t byte = input.empty() ? 0 : static_cast<unsigned char>(input.front());
    input.remove_prefix(input.empty() ? 0 : 1);
    return byte;
}

// Random bytes would rarely get past a header, so the input is a list of edits to true replies. An edit
// is a verb, a two-byte offset and a value.
class Tampering final : public netlink::Transport {
public:
    Tampering(std::unique_ptr<Transport> honest, std::string_view& edits, int& receives_left)
        : honest_(std::move(honest)), edits_(edits), receives_left_(receives_left) {}

    void send(Bytes datagram) override { honest_->send(datagram); }

    std::size_t receive(std::span<std::byte> buffer) override {
        if (--receives_left_ < 0) {  // a false count can promise rows without end
            throw Error(ETIMEDOUT, "enough");
        }
        std::size_t size = honest_->receive(buffer);
        while (!edits_.empty() && size > 0) {
            const std::size_t verb = take(edits_) % 8;
            if (verb < 2) {  // on to the next reply
                break;
            }
            const std::size_t low = take(edits_);
            const std::size_t offset = (low + 256 * take(edits_)) % size;
            const auto value = static_cast<std::byte>(take(edits_));
            if (verb == 2) {
                size = offset;
            } else {
                buffer[offset] = verb == 3 ? buffer[offset] ^ value : value;
            }
        }
        return size;
    }

private:
    std::unique_ptr<Transport> honest_;
    std::string_view& edits_;
    int& receives_left_;
};

// Rtnetlink with one IPoIB interface, which has one address.
class Routing final : public netlink::Transport {
public:
    void send(Bytes datagram) override {
        const netlink::ReceivedMessage request = netlink::take_message(datagram);
        replies_ = {with_header(NLMSG_DONE, 0)};
        if (request.type == RTM_GETLINK) {
            replies_.push_back(
                with_header(RTM_NEWLINK, ifinfomsg{.ifi_type = ARPHRD_INFINIBAND, .ifi_index = 2})
                    .put(Attr{IFLA_IFNAME}, std::string("ib0"))
                    .put(Attr{IFLA_ADDRESS}, std::array<char, 20>{}));
        } else if (request.type == RTM_GETADDR) {
            replies_.push_back(with_header(RTM_NEWADDR, ifaddrmsg{.ifa_family = AF_INET6, .ifa_index = 2})
                                   .put(Attr{IFA_ADDRESS}, AddressBytes{1}));
        }
        sequence_ = request.sequence;
    }

    std::size_t receive(std::span<std::byte> buffer) override {
        if (replies_.empty()) {
            throw Error(EAGAIN, "no reply is left");
        }
        const Message reply = replies_.back().stamp(0, sequence_);
        replies_.pop_back();
        std::copy(reply.bytes().begin(), reply.bytes().end(), buffer.begin());
        return reply.size();
    }

private:
    template <class Header>
    static Message with_header(std::uint16_t type, const Header& header) {
        return Message(type).append_header(header);
    }

    std::vector<Message> replies_;  // the last comes first
    std::uint32_t sequence_ = 0;
};

// The demo, with counters that stand still and a table of several chunks. No query below changes it.
std::shared_ptr<sim::Kernel> quiet_kernel() {
    auto kernel = sim::demo_kernel();
    sim::Device& device = *kernel->find(port.device);
    for (sim::Statistic& statistic : device.ports.front().statistics) {
        statistic.per_second = 0;
    }
    const auto large = std::make_shared<const sim::Object::Fill>(
        [](Message& row, std::uint32_t) { row.put(Attr{999}, std::array<char, 3000>{}); });
    for (std::uint32_t id = 10; id < 70; id += 3) {
        device.add(Attr::res_pd, {id, PortNumber{0}, large});
    }
    return kernel;
}

using Query = void (*)(Session&);

constexpr Query ask_routing = [](Session& session) { netlink::query_interfaces(session); };

constexpr auto censuses = ResourceKinds::map([]<class Object>() { return &census<Object>; });

constexpr auto queries = std::to_array<Query>({
    [](Session& session) {
        show(netlink::query_objects<Qp>(session, {port.device, {}, false, false}));
    },
    [](Session& session) { show(netlink::query_qp_counters(session, port)); },
    [](Session& session) { netlink::query_devices(session); },
    [](Session& session) { netlink::query_port(session, port); },
    [](Session& session) { netlink::query_system(session); },
    [](Session& session) { netlink::query_port_counters(session, port); },
    [](Session& session) { netlink::query_offered_counters(session, port); },
    [](Session& session) { netlink::query_counter_mode(session, port); },
    [](Session& session) { netlink::query_maxima(session, port.device); },
    [](Session& session) { netlink::query_frmr_pools(session, port.device); },
    [](Session& session) { netlink::probe_features(session, port.device); },
    [](Session& session) { netlink::unbind_qp(session, port, Qpn{417}); },
    ask_routing,
});

}  // namespace

// One row's attributes, or a uevent, straight from the input.
void rows(std::string_view input) {
    constexpr auto decoders = ResourceKinds::map([]<class Object>() { return &decode<Object>; });
    const auto decoder = decoders.at(take(input) % decoders.size());
    may_fail([&] { decoder(std::as_bytes(std::span(input))); });
    netlink::decode_uevent(input);
}

void replies(std::string_view input) {
    static const netlink::Connector rdma = sim::connector(quiet_kernel());
    const std::size_t choice = take(input) % (queries.size() + censuses.size());
    const Query query = choice < queries.size() ? queries.at(choice) : censuses.at(choice - queries.size());
    int receives_left = 200;
    Session session([&] {
        return std::make_unique<Tampering>(query == ask_routing ? std::make_unique<Routing>() : rdma(), input,
                                           receives_left);
    });
    may_fail([&] { query(session); });
}

}  // namespace rdmafs::fuzz
