#include "netlink/session.hpp"

#include <linux/netlink.h>

#include "tests/unit/support.hpp"
#include "tests/unit/wire.hpp"

namespace rdmafs::test {
namespace {

using netlink::Attr;
using netlink::Attributes;
using netlink::Command;
using netlink::Message;

Reply named(const std::string& name, int to_request = 0) {
    return data(string(Attr::dev_name, name), to_request);
}

struct Conversation : Script {
    netlink::Session session{connector()};

    std::string ask() {
        return session.ask(Message(Command::get, DeviceIndex{7}),
                           [](const Attributes& reply) { return reply.required_text(Attr::dev_name); });
    }

    Strings dump() {
        Strings names;
        auto dump = session.dump(Message(Command::get));
        while (const auto payload = dump.next()) {
            names.push_back(Attributes(*payload).required_text(Attr::dev_name));
        }
        return names;
    }
};

TEST_CASE_METHOD(Conversation, "a request has the kernel's type, flags and attributes", "[session]") {
    datagrams = {{named("mthca0")}};
    CHECK(sockets == 0);
    CHECK(ask() == "mthca0");
    REQUIRE(requests.size() == 1);
    CHECK(requests[0].type == 0x1401);  // RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET)
    CHECK(requests[0].flags == NLM_F_REQUEST);
    CHECK(requests[0].payload == u32(Attr{1}, 7));
}

TEST_CASE("a message pads and nests its attributes", "[session]") {
    Message message(Command::stat_set);
    message.put(Attr::dev_name, std::string("abcd")).put(Attr::lid, std::optional<std::uint32_t>());
    message.nest(Attr::stat_hwcounters, [&] { message.put(Attr::lmc, std::uint8_t{3}); });
    const std::string body = string(Attr::dev_name, "abcd") + nest(Attr::stat_hwcounters, u8(Attr::lmc, 3));
    CHECK(std::string(reinterpret_cast<const char*>(message.bytes().data()), message.size()) ==
          bytes_of(nlmsghdr{16 + 12 + 12, 0x1410}) + body);
}

TEST_CASE_METHOD(Conversation, "a socket is primed once, before its first dump", "[session]") {
    datagrams = {{named("a"), named("b")}, {named("c"), done()}, {done()}};
    CHECK(dump() == Strings{"a", "b", "c"});
    CHECK(dump().empty());
    REQUIRE(requests.size() == 3);
    CHECK(requests[0].type == NLMSG_NOOP);
    CHECK(requests[1].flags == (NLM_F_REQUEST | NLM_F_DUMP));
    CHECK(requests[1].largest_receive == 32768);
    CHECK(requests[2].sequence != requests[1].sequence);
    CHECK(sockets == 1);
}

TEST_CASE_METHOD(Conversation, "a socket that has received needs no priming", "[session]") {
    datagrams = {{named("a")}, {done()}};
    ask();
    dump();
    REQUIRE(requests.size() == 2);
    CHECK(requests[1].largest_receive == 32768);
}

TEST_CASE_METHOD(Conversation, "a dump's chunks can grow, from the one after the next", "[session]") {
    datagrams = {{named("a")}, {named("b")}, {named("c")}};
    auto growing = session.dump(Message(Command::get), 4096);
    CHECK(requests.at(1).largest_receive == 4096);
    growing.next(8192);
    CHECK(growing.received().capacity == 4096);
    growing.next(5000);
    CHECK(growing.received().capacity == 8192);
    CHECK(growing.queued().capacity == 8192);
}

TEST_CASE_METHOD(Conversation, "replies to other requests are passed over", "[session]") {
    datagrams = {{named("earlier", -1)}, {acknowledgement(EPERM, -1), named("later", 1), named("mine")}};
    CHECK(ask() == "mine");
}

TEST_CASE_METHOD(Conversation, "a batch is one send, and each request has its own verdict", "[session]") {
    datagrams = {{named("first", 0)}, {acknowledgement(ENOENT, 1)}, {named("third", 2)}};
    std::vector<Message> batch(3, Message(Command::get));
    Strings names;
    const std::vector<int> codes = session.ask_each(
        batch, [&](const Attributes& reply) { names.push_back(reply.required_text(Attr::dev_name)); });
    CHECK(codes == std::vector<int>{0, ENOENT, 0});
    CHECK(names == Strings{"first", "third"});
    CHECK(sends == 1);
}

TEST_CASE_METHOD(Conversation, "a dump that ends in an error is an error, not a short table", "[session]") {
    datagrams = {{named("a")}, {done(EMSGSIZE)}, {acknowledgement(EBUSY)}};
    CHECK(errno_of([&] { dump(); }) == EMSGSIZE);
    CHECK(errno_of([&] { dump(); }) == EBUSY);
}

TEST_CASE_METHOD(Conversation, "the socket of an abandoned dump is never used again", "[session]") {
    datagrams = {{named("a"), named("left over")}, {named("b")}};
    CHECK(session.dump(Message(Command::get)).next().has_value());
    CHECK(ask() == "b");
    CHECK(sockets == 2);
}

TEST_CASE_METHOD(Conversation, "a command waits for its acknowledgement, past any reply", "[session]") {
    const auto command = [&] { session.command(Message(Command::stat_set)); };
    Reply explained = acknowledgement(EOPNOTSUPP);
    explained.flags |= NLM_F_ACK_TLVS;
    explained.payload += string(Attr{NLMSGERR_ATTR_MSG}, "no such feature");
    datagrams = {{named("a")}, {acknowledgement(0)}, {named("a")}, {explained}};

    CHECK(errno_of(command) == 0);
    CHECK(requests.at(0).flags == (NLM_F_REQUEST | NLM_F_ACK));
    const Error refusal = error_of(command);
    CHECK(refusal.code() == EOPNOTSUPP);
    CHECK(contains(refusal.what(), "no such feature"));
}

TEST_CASE_METHOD(Conversation, "a dump is known to exist by how it is refused", "[session]") {
    datagrams = {{done(EINVAL)}, {acknowledgement(EINVAL)}, {acknowledgement(ENOBUFS)}};
    CHECK(session.can_dump(Command::res_srq_get));
    CHECK_FALSE(session.can_dump(Command::res_srq_get));
    CHECK(errno_of([&] { session.can_dump(Command::res_srq_get); }) == ENOBUFS);
}

TEST_CASE_METHOD(Conversation, "a reply that is cut anywhere is an error", "[session]") {
    constexpr std::size_t whole = 16 + 4 + 8;
    for (std::size_t size = 0; size <= whole; ++size) {
        CAPTURE(size);
        datagrams = {{named("mthca_0")}};
        damage = [size](std::string& datagram) { datagram.resize(size); };
        CHECK(errno_of([&] { ask(); }) == (size < whole ? EBADMSG : 0));
    }
}

TEST_CASE_METHOD(Conversation, "a message that lies about its length is an error", "[session]") {
    for (const std::uint32_t length : {0U, 15U, 17U, 22U, 29U, 0x7fffffffU, 0xffffffffU}) {
        CAPTURE(length);
        datagrams = {{named("mthca_0")}};
        damage = [length](std::string& datagram) { datagram.replace(0, 4, bytes_of(length)); };
        CHECK(errno_of([&] { ask(); }) == EBADMSG);
    }
}

TEST_CASE_METHOD(Conversation, "a status that is no errno is an error", "[session]") {
    for (const Reply& reply : {Reply{NLMSG_DONE, ""}, Reply{NLMSG_ERROR, "ab"}, done(-1), done(4096),
                               Reply{NLMSG_DONE, bytes_of(INT32_MIN)}}) {
        datagrams = {{reply}};
        CHECK(errno_of([&] { dump(); }) == EBADMSG);
    }
    datagrams = {{acknowledgement(0)}};
    CHECK(errno_of([&] { ask(); }) == EBADMSG);
}

TEST_CASE_METHOD(Conversation, "unknown attributes are skipped", "[session]") {
    datagrams = {{data(u8(Attr{104}, 1) + nest(Attr{0x3fff}, "not attributes") +
                       string(Attr::dev_name, "mthca0") + attribute(Attr::pad, ""))}};
    CHECK(ask() == "mthca0");
}

}  // namespace
}  // namespace rdmafs::test
