#include "fs/fuse/libfuse.hpp"

#include "netlink/posix/error.hpp"

namespace rdmafs::fuse {

SessionHandle new_session(const fuse_lowlevel_ops& operations, void* user_data,
                          const std::vector<std::string>& options) {
    fuse_args arguments{};
    fuse_opt_add_arg(&arguments, "rdmafs");
    for (const std::string& option : options) {
        std::string argument = "-o";
        for (const char c : option) {
            argument += c == ',' || c == '\\' ? std::string{'\\', c} : std::string{c};
        }
        fuse_opt_add_arg(&arguments, argument.c_str());
    }
    SessionHandle session(fuse_session_new(&arguments, &operations, sizeof operations, user_data),
                          fuse_session_destroy);
    fuse_opt_free_args(&arguments);
    if (!session) {
        throw Error(EINVAL, "libfuse refused to start a session");
    }
    return session;
}

SessionHandle adopt_connection(UniqueFd connection, const fuse_lowlevel_ops& operations, void* user_data) {
    SessionHandle session = new_session(operations, user_data);
    if (fuse_session_mount(session.get(), ("/dev/fd/" + std::to_string(connection.get())).c_str()) != 0) {
        throw Error(EINVAL, "libfuse refused the connection");
    }
    connection.release();
    return session;
}

}  // namespace rdmafs::fuse
