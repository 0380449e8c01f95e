#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "netlink/message.hpp"
#include "netlink/posix/error.hpp"
#include "netlink/transport.hpp"

namespace rdmafs::netlink {

// Requests and their replies, for one thread. Sockets are opened on demand, and one is kept.
// A socket is dropped whenever replies may be left in it, since a dump cannot be cancelled.
class Session {
    class Channel;

public:
    // Told how many requests each send carries, and told 0 at any other sign of progress.
    using Observer = std::function<void(std::size_t requests)>;
    using Clock = std::function<std::chrono::steady_clock::time_point()>;
    using ReplyHandler = std::function<void(const Attributes&)>;

    // The replies to this many requests fit a socket's default receive queue.
    static constexpr std::size_t max_batch = 32;

    class Dump {
    public:
        // The kernel works one chunk ahead: it builds each during the call before the one that gets it.
        struct Build {
            std::size_t capacity = 0;
            std::chrono::nanoseconds time{};
        };

        Dump(Session& session, Message request, std::size_t chunk_size);
        ~Dump();

        // The next message's payload, valid until the next call; nothing once the dump has ended well.
        // The chunks after that one may take `chunk_size`, if it is more than before.
        std::optional<Bytes> next(std::size_t chunk_size = 0);

        [[nodiscard]] const Build& received() const { return received_; }
        [[nodiscard]] const Build& queued() const { return queued_; }

        // Whether the kernel has said that the table changed meanwhile. RDMA netlink never says so.
        [[nodiscard]] bool was_disturbed() const { return disturbed_; }

    private:
        Session& session_;
        std::unique_ptr<Channel> channel_;
        std::uint32_t sequence_ = 0;
        Build received_;
        Build queued_;
        bool disturbed_ = false;
    };

    explicit Session(Connector connect, Observer observe = {}, Clock now = std::chrono::steady_clock::now);
    ~Session();

    // A getter with one reply, of which it returns what `decode` makes. A refusal throws its errno.
    template <class Decode>
    auto ask(Message request, const Decode& decode) {
        std::invoke_result_t<Decode, const Attributes&> answer{};
        const auto keep = [&](const Attributes& reply) { answer = decode(reply); };
        if (const int code = ask_each({&request, 1}, keep).front(); code != 0) {
            throw Error(code, std::generic_category().message(code));
        }
        return answer;
    }

    // The same, but an empty answer if it is refused with one of these errnos.
    template <class Decode>
    auto ask_if_offered(std::initializer_list<int> refusals, Message request, const Decode& decode) {
        std::invoke_result_t<Decode, const Attributes&> answer{};
        tolerating(refusals, [&] { answer = ask(std::move(request), decode); });
        return answer;
    }

    // A getter's errno alone, or 0.
    int errno_for(Message request);

    // Up to max_batch getters in one send. Returns each one's errno, or 0 where `handle` got a reply.
    std::vector<int> ask_each(std::span<Message> requests, const ReplyHandler& handle);

    // A setter. Returns once the kernel has acknowledged it.
    void command(Message request);

    Dump dump(Message request, std::size_t chunk_size = full_chunk) {
        return {*this, std::move(request), chunk_size};
    }

    // Whether the kernel has this dump at all. No device is named, so no driver is called.
    bool can_dump(Command command);

    // An open RDMA socket keeps ib_core from being unloaded. The next request opens another.
    void close();

    void report_progress() const { observe_(0); }

private:
    std::unique_ptr<Channel> take_channel(std::size_t chunk_size);
    void keep(std::unique_ptr<Channel> channel);

    Connector connect_;
    Observer observe_;
    Clock now_;
    std::unique_ptr<Channel> idle_;
};

}  // namespace rdmafs::netlink
