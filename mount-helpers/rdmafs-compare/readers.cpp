#include "mount-helpers/rdmafs-compare/readers.hpp"

#include <malloc.h>
#include <sys/wait.h>

#include <csignal>

#include "fs/sample/codec.hpp"
#include "mount-helpers/common/channel.hpp"

// Each source is read by a process of its own, which takes a saved tree's threads and memory with it when it
// ends. Those are forked by readers that stay small, because a fork costs more as the comparison grows.
namespace rdmafs {

RDMAFS_FIELDS(compare::Answer, host, trouble, tables);

namespace compare {
namespace {

void read_one(const std::function<Answer()>& ask, int socket) {
    const auto send = [socket](const Answer& answer) { channel::send(socket, codec::to_bytes(answer)); };
    const pid_t pid = channel::in_child([&] {
        try {
            send(ask());
        } catch (const std::exception& error) {
            send({.trouble = error.what()});
        }
    });
    int status = 0;
    if (checked(waitpid(pid, &status, 0), "waiting") == pid && status != 0) {
        send({.trouble = "the process that was reading it died"});
    }
}

Answer receive_answer(const UniqueFd& socket) try {
    return codec::from_bytes<Answer>(channel::receive(socket.get()));
} catch (const Error&) {
    throw Error(EIO, "a process that was reading the sources died");
}

}  // namespace

void read_all(std::size_t total, const std::function<Answer(std::size_t)>& ask,
              const std::function<void(std::size_t, Answer)>& take) {
    constexpr std::size_t most_readers = 16;
    const std::size_t count = std::clamp<std::size_t>(std::min(total, processor_count()), 1, most_readers);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    // Otherwise each child would tidy the heap's free chunks for itself, and copy every page that has one.
    malloc_trim(0);
    std::vector<UniqueFd> sockets;
    std::vector<pid_t> readers;
    for (std::size_t first = 0; first < count; ++first) {
        SocketPair ends;
        readers.push_back(channel::in_child([&] {
            for (std::size_t at = first; at < total; at += count) {
                read_one([&] { return ask(at); }, ends.childs_end.get());
            }
        }));
        sockets.push_back(std::move(ends.parents_end));
    }
    for (std::size_t at = 0; at < total; ++at) {
        take(at, receive_answer(sockets[at % count]));
    }
    for (const pid_t reader : readers) {
        waitpid(reader, nullptr, 0);
    }
}

}  // namespace compare
}  // namespace rdmafs
