#include "fs/host/saved/unprivileged_archive.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "fs/host/saved/confinement.hpp"
#include "fs/host/saved/limits.hpp"
#include "netlink/posix/at_exit.hpp"

namespace rdmafs {
namespace {

// What the child sends, each time followed by a text and by bytes.
struct Dispatch {
    enum class Subject : std::uint8_t { member, warning, failure, out_of_memory, end };

    Subject subject{};
    Packed::Kind kind{};
    std::uint16_t permissions = 0;
    std::int32_t code = 0;
    std::uint64_t text_size = 0;
    std::uint64_t bytes_size = 0;
};

using Subject = Dispatch::Subject;

class Channel {
public:
    Channel(UniqueFd fd, const char* mode) : stream_(fdopen(fd.get(), mode), fclose) {
        if (!stream_) {
            throw std::bad_alloc();
        }
        fd.release();
    }

    // If it fails, nobody is listening any more.
    void send(Dispatch dispatch, std::string_view text = "", std::string_view bytes = "") {
        dispatch.text_size = text.size();
        dispatch.bytes_size = bytes.size();
        if (!put(&dispatch, sizeof dispatch) || !put(text.data(), text.size()) ||
            !put(bytes.data(), bytes.size())) {
            _exit(EXIT_FAILURE);
        }
    }

    void receive(void* into, std::size_t size) {
        if (fread(into, 1, size, stream_.get()) != size) {
            throw Error(EIO, "the process that was parsing it died");
        }
    }

    std::string receive(std::uint64_t size, const limits::Limit& limit) {
        limit.check(size);
        std::string bytes(size, '\0');
        receive(bytes.data(), bytes.size());
        return bytes;
    }

private:
    bool put(const void* bytes, std::size_t size) { return fwrite(bytes, 1, size, stream_.get()) == size; }

    std::unique_ptr<FILE, int (*)(FILE*)> stream_;
};

void parse_and_send(int file, const Selection& selection, UniqueFd pipe) noexcept {
    const std::vector<int> kept{file, pipe.get()};
    Channel parent(std::move(pipe), "w");
    const auto take = [&](const Packed& member) {
        parent.send({Subject::member, member.kind, static_cast<std::uint16_t>(member.permissions)},
                    member.path, member.bytes);
    };
    try {
        confine_this_process(kept);
        walk_archive(PackedBytes::of_file(file), selection,
                     {take, [&](const std::string& warning) { parent.send({Subject::warning}, warning); }});
        parent.send({Subject::end});
    } catch (const Error& error) {
        parent.send({.subject = Subject::failure, .code = error.code()}, error.what());
    } catch (const std::bad_alloc&) {
        parent.send({Subject::out_of_memory});
    } catch (const std::exception& error) {
        parent.send({.subject = Subject::failure, .code = EIO}, error.what());
    }
}

void receive_all(Channel child, const ArchiveVisitor& visitor) {
    for (;;) {
        Dispatch dispatch;
        child.receive(&dispatch, sizeof dispatch);
        std::string text = child.receive(dispatch.text_size, limits::path);
        std::string bytes = child.receive(dispatch.bytes_size, limits::file);
        switch (dispatch.subject) {
            case Subject::member:
                visitor.take({dispatch.kind, mode_t{dispatch.permissions} & ACCESSPERMS, std::move(text),
                              std::move(bytes)});
                break;
            case Subject::warning: visitor.warn(std::move(text)); break;
            case Subject::out_of_memory: throw std::bad_alloc();
            case Subject::end: return;
            default: throw Error(dispatch.code > 0 ? dispatch.code : EIO, text);
        }
    }
}

}  // namespace

Archive unprivileged_archive(UniqueFd file) {
    return [shared = std::make_shared<const UniqueFd>(std::move(file))](const Selection& selection,
                                                                        const ArchiveVisitor& visitor) {
        SocketPair ends;
        const pid_t pid = checked(fork(), "starting to parse it");
        if (pid == 0) {
            parse_and_send(shared->get(), selection, std::move(ends.childs_end));
            _exit(EXIT_SUCCESS);
        }
        const AtExit end_child([pid] {
            // Where SIGCHLD is ignored, one that has ended has already given up its pid.
            if (waitpid(pid, nullptr, WNOHANG) == 0 && kill(pid, SIGKILL) == 0) {
                waitpid(pid, nullptr, 0);
            }
        });
        ends.childs_end.reset();
        receive_all(Channel(std::move(ends.parents_end), "r"), visitor);
    };
}

}  // namespace rdmafs
